/* A checkpoint is a mark in the journal. Only the files that are open across it have to be saved again. */
#include "undo/recorder_parts.h"

#include "base/disk.h"
#include "base/path.h"
#include "undo/settle.h"

#include <fcntl.h>

enum { MAX_CHECKPOINTS = 1000000 };

/* In all of the static functions, the recorder is paused and the caller holds the lock. */

static bool has_its_saved_content(Recorder *recorder, const Writer *writer) {
    lock_release(&recorder->lock);
    AUTO_FD int saved = blob_open(recorder->saver.run->folder, &writer->blob);
    AUTO_FD int present = file_content_open(writer->pin, "");
    bool is_equal = saved >= 0 && present >= 0 && file_content_equal(saved, present);
    lock_acquire(&recorder->lock);
    return is_equal;
}

static bool has_been_written(Recorder *recorder, const Writer *writer) {
    g_auto(State) now = state_read(writer->pin, "", NULL);
    if (!state_equal(&now, &writer->state))
        return true;

    /* The first write through a mapping changes the file's time, but later ones need not. */
    if (!writer->may_be_mapped || !blob_is_stored(&writer->blob))
        return false;
    return file_content_is_leased(writer->pin) || !has_its_saved_content(recorder, writer);
}

/* Ends the records of the open files as they are now. */
static void cut_open_files(Recorder *recorder, RecordFlags flags) {
    recorder_collect_closed(recorder);

    lock_release(&recorder->lock);
    writers_audit(recorder->writers, flags & RECORD_IS_HELD);
    lock_acquire(&recorder->lock);

    g_autoptr(GPtrArray) writers = writers_list(recorder->writers);
    for (guint i = 0; i < writers->len; i++) {
        const Writer *writer = g_ptr_array_index(writers, i);
        g_auto(State) now = state_read(writer->pin, "", NULL);
        Record record = {.type = RECORD_AFTER, .path = RECORD_NO_PATH, .state = now, .flags = flags | RECORD_IS_CLOSED};
        if (writer->is_shared)
            record.flags |= RECORD_IS_SHARED;
        journal_add(recorder->journal, &record);
    }
}

/* RECORD_NO_PATH if the file is no longer at the path by which it was opened. */
static char *present_path(const Writer *writer, const State *now, const char *project) {
    g_autofree char *path = g_file_read_link(path_of_fd(writer->pin).text, NULL);
    if (!path || !record_path_is_plain(path))
        return g_strdup(RECORD_NO_PATH);
    if (writer->has_left && !(project && path_within(path, project)))
        return g_strdup(RECORD_NO_PATH);

    g_auto(State) there = state_read(AT_FDCWD, path, NULL);
    return there.identity == now->identity ? g_steal_pointer(&path) : g_strdup(RECORD_NO_PATH);
}

/* The holder of a lease may be standing still for this very checkpoint, so it is not waited for. */
static void save_unless_leased(Recorder *recorder, const Doomed *file, Writer *writer) {
    if (!file_content_is_leased(writer->pin)) {
        recorder_save_content(recorder, file, &writer->blob);
        return;
    }

    writer->blob = (Blob){.kind = BLOB_LOST};
    recorder_note_failure(recorder, file->path, -EBUSY);
}

/* Starts the file's records anew, as if the run had opened it just now. */
static void save_open_file(Recorder *recorder, Writer *writer) {
    bool has_changed = has_been_written(recorder, writer);
    state_clear(&writer->state);
    writer->state = state_read(writer->pin, "", NULL);
    if (writer->state.names == 0)
        return;

    g_autofree char *path = present_path(writer, &writer->state, recorder->saver.run->project);
    Doomed file = {.path = path, .directory = writer->pin, .name = "", .state = &writer->state};
    if (has_changed || writer->blob.kind == BLOB_NONE)
        save_unless_leased(recorder, &file, writer);

    Journal *journal = recorder->journal;
    journal_add(journal, &(Record){.type = RECORD_BEFORE, .path = path, .state = writer->state, .blob = writer->blob});
    journal_add(journal,
                &(Record){.type = RECORD_AFTER, .path = path, .state = writer->state, .flags = RECORD_IS_OPEN});
    g_hash_table_insert(recorder->covered, GSIZE_TO_POINTER(writer->state.identity), GINT_TO_POINTER(COVER_SAVED));
}

static int save_open_files(Recorder *recorder) {
    g_hash_table_remove_all(recorder->covered);
    writers_forgive(recorder->writers);

    g_autoptr(GPtrArray) writers = writers_list(recorder->writers);
    for (guint i = 0; i < writers->len; i++)
        save_open_file(recorder, g_ptr_array_index(writers, i));

    recorder_wake_keeper(recorder);
    return journal_flush(recorder->journal);
}

/* Returns the checkpoint's number, or a negative errno. */
static int add_checkpoint(Recorder *recorder, const char *command, const char *label) {
    int r = recorder_open(recorder);
    if (r < 0)
        return r;
    if (recorder->journal->last_checkpoint >= MAX_CHECKPOINTS)
        return -EOVERFLOW;

    cut_open_files(recorder, 0);
    Checkpoint checkpoint = {recorder->journal->last_checkpoint + 1, g_get_real_time(), (char *)command, (char *)label};
    r = recorder_write(recorder, &(Record){.type = RECORD_CHECKPOINT, .checkpoint = checkpoint});
    recorder->has_changed = r < 0;

    int saved = save_open_files(recorder);
    if (r < 0)
        return r;
    return saved < 0 ? saved : (int)checkpoint.number;
}

static bool has_anything_changed(Recorder *recorder) {
    recorder_collect_closed(recorder);
    if (recorder->has_changed)
        return true;

    g_autoptr(GPtrArray) writers = writers_list(recorder->writers);
    for (guint i = 0; i < writers->len; i++)
        if (has_been_written(recorder, g_ptr_array_index(writers, i)))
            return true;
    return false;
}

void recorder_before_command(Recorder *recorder, const char *command) {
    HOLD_LOCK(&recorder->lock);
    recorder_pause(recorder);

    /* The run's start is the checkpoint before its first command. */
    if (!recorder->journal && !recorder->first_command)
        recorder->first_command = g_strdup(command);

    int r = 0;
    if (recorder->journal && has_anything_changed(recorder))
        r = add_checkpoint(recorder, command, NULL);
    if (r < 0)
        recorder_note_failure(recorder, "a checkpoint", r);

    recorder_resume(recorder);
}

int recorder_checkpoint(Recorder *recorder, const char *label) {
    HOLD_LOCK(&recorder->lock);
    recorder_pause(recorder);

    int number = add_checkpoint(recorder, NULL, label);
    int synced = number < 0 ? 0 : recorder_sync(recorder);

    recorder_resume(recorder);
    return synced < 0 ? synced : number;
}

void recorder_hand_over(Recorder *recorder) {
    HOLD_LOCK(&recorder->lock);
    recorder_pause(recorder);
    if (!recorder->journal)
        return;

    cut_open_files(recorder, RECORD_IS_HELD);
    if (journal_flush(recorder->journal) < 0 && undo_store_release_reserve())
        journal_flush(recorder->journal);
}

/* The other process may have been killed in the middle of a change. */
static Journal *reopen_journal(const SavedRun *run, guint32 last_checkpoint) {
    settle_run(run, last_checkpoint, SETTLE_AS_IT_IS);
    return journal_open(run, NULL);
}

static void go_on_after(Recorder *recorder, const Journal *old) {
    lock_release(&recorder->lock);
    Journal *journal = reopen_journal(recorder->own_run, old->last_checkpoint);
    lock_acquire(&recorder->lock);

    recorder->journal = journal;
    if (!journal) {
        journal_mark_incomplete(old);
        recorder_note_failure(recorder, "all that follows a rewind", -EBADMSG);
        return;
    }

    if (old->waiting->len > 0)
        journal_mark_incomplete(journal);
    if (journal->last_checkpoint != old->last_checkpoint) {
        recorder->has_changed = true;
        writers_skip_events(recorder->writers);
    }
    save_open_files(recorder);
}

void recorder_take_back(Recorder *recorder) {
    HOLD_LOCK(&recorder->lock);
    g_autoptr(Journal) old = recorder->journal;
    if (old)
        go_on_after(recorder, old);

    recorder_resume(recorder);
}
