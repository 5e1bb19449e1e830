#include "undo/recorder_parts.h"

#include "undo/compact.h"
#include "undo/limit.h"

#include <malloc.h>

/* The keeper looks this often while there are records to flush, and less often while files only stay open. */
#define BUSY_INTERVAL (10 * G_TIME_SPAN_MILLISECOND)
#define QUIET_INTERVAL (250 * G_TIME_SPAN_MILLISECOND)

enum { LEAST_PASSING_NAMES = 5000, RECORDS_PER_PASSING_NAME = 4 };

static Recorder *allocate(const SavedRun *run, SavingPurpose purpose) {
    Recorder *recorder = g_new0(Recorder, 1);
    recorder->saver.run = run;
    recorder->saver.purpose = purpose;
    recorder->saver.limit = undo_limit_from_environment();
    recorder->live_lock = -1;
    recorder->covered = g_hash_table_new(NULL, NULL);
    recorder->being_saved = g_hash_table_new(NULL, NULL);
    recorder->writers = writers_new();
    recorder->unsynced = g_array_new(FALSE, FALSE, sizeof(Blob));
    g_cond_init(&recorder->progress);
    g_cond_init(&recorder->has_work);
    return recorder;
}

Recorder *recorder_new(const char *id, const char *agent, const char *project) {
    SavedRun *run = saved_run_new(id, agent, project);
    Recorder *recorder = allocate(run, SAVING_FOR_RUN);
    recorder->own_run = run;
    return recorder;
}

Recorder *recorder_new_for_undo(const SavedRun *run, SavingPurpose purpose) {
    Recorder *recorder = allocate(run, purpose);
    recorder->journal = journal_open(run, NULL);
    if (!recorder->journal && undo_store_release_reserve())
        recorder->journal = journal_open(run, NULL);
    return recorder;
}

void recorder_free(Recorder *recorder) {
    g_assert(!recorder->keeper);

    g_cond_clear(&recorder->progress);
    g_cond_clear(&recorder->has_work);
    g_clear_pointer(&recorder->journal, journal_free);
    g_clear_pointer(&recorder->own_run, saved_run_free);
    fd_clear(&recorder->live_lock);
    g_hash_table_unref(recorder->covered);
    g_hash_table_unref(recorder->being_saved);
    writers_free(recorder->writers);
    g_array_unref(recorder->unsynced);
    g_free(recorder->first_command);
    g_free(recorder->first_failure);
    g_free(recorder);
}

const SavedRun *recorder_run(const Recorder *recorder) {
    return recorder->saver.run;
}

/* Taking turns */

void recorder_enter(Recorder *recorder) {
    while (recorder->is_paused)
        lock_wait(&recorder->lock, &recorder->progress);
    recorder->edits++;
}

void recorder_leave(Recorder *recorder) {
    recorder->edits--;
    if (recorder->is_paused)
        g_cond_broadcast(&recorder->progress);
}

void recorder_pause(Recorder *recorder) {
    while (recorder->is_paused)
        lock_wait(&recorder->lock, &recorder->progress);

    recorder->is_paused = true;
    while (recorder->edits > 0)
        lock_wait(&recorder->lock, &recorder->progress);
}

void recorder_resume(Recorder *recorder) {
    recorder->is_paused = false;
    g_cond_broadcast(&recorder->progress);
}

/* Writing */

static int create_journal(Recorder *recorder) {
    SavedRun *run = recorder->own_run;
    AUTO_FD int live_lock = saved_run_create(run);
    if (live_lock < 0)
        return live_lock;

    g_autoptr(Journal) journal = NULL;
    int r = journal_create(run, &journal);
    if (r < 0)
        return r;

    Record start = {.type = RECORD_CHECKPOINT,
                    .checkpoint = {.time = run->started, .command = recorder->first_command}};
    r = journal_write(journal, &start);
    if (r < 0)
        return r;

    r = saved_run_write_label(run);
    if (r < 0)
        return r;

    if (recorder->has_lost_records)
        journal_mark_incomplete(journal);
    recorder->journal = g_steal_pointer(&journal);
    recorder->live_lock = fd_steal(&live_lock);
    return 0;
}

int recorder_open(Recorder *recorder) {
    if (recorder->is_over)
        return -ESRCH;
    if (recorder->journal)
        return 0;

    /* A journal that was there once is never made anew, since that would empty it. */
    if (!recorder->own_run || recorder->live_lock >= 0)
        return -EBADMSG;
    return create_journal(recorder);
}

static bool is_out_of_room(int error) {
    return error == -ENOSPC || error == -EDQUOT;
}

/* A run leaves the reserve to the undo that may have to follow it. */
static bool makes_room(const Recorder *recorder, int error) {
    return is_out_of_room(error) && !recorder->own_run && undo_store_release_reserve();
}

int recorder_write(Recorder *recorder, const Record *record) {
    int r = recorder_open(recorder);
    if (r < 0)
        return r;

    r = journal_write(recorder->journal, record);
    if (makes_room(recorder, r))
        r = journal_write(recorder->journal, record);
    return r;
}

void recorder_note_failure(Recorder *recorder, const char *path, int error) {
    recorder->failures++;
    if (recorder->first_failure)
        return;

    const char *reason = error == -EFBIG ? "over the limit for undo data" : g_strerror(-error);
    recorder->first_failure = g_strdup_printf("%s (%s)", path, reason);
}

void recorder_note_change(Recorder *recorder, gint64 time) {
    recorder->has_changed = true;
    if (recorder->own_run && recorder->journal)
        recorder->journal->header.changed = MAX(recorder->journal->header.changed, time);
}

void recorder_save_content(Recorder *recorder, const Doomed *file, Blob *blob) {
    lock_release(&recorder->lock);
    int r = saver_save(&recorder->saver, file, blob);
    if (makes_room(recorder, r))
        r = saver_save(&recorder->saver, file, blob);
    lock_acquire(&recorder->lock);

    if (r < 0) {
        *blob = (Blob){.kind = BLOB_LOST};
        recorder_note_failure(recorder, file->path, r);
        return;
    }

    recorder->needs_sync = true;
    if (blob->kind == BLOB_COPY)
        g_array_append_val(recorder->unsynced, *blob);
}

static void record_close(const Writer *writer, const State *state, gint64 changed, void *data) {
    Recorder *recorder = data;
    Record record = {.type = RECORD_AFTER, .path = RECORD_NO_PATH, .state = *state, .flags = RECORD_IS_CLOSED};
    if (writer->is_shared)
        record.flags |= RECORD_IS_SHARED;
    if (recorder->journal)
        journal_add(recorder->journal, &record);

    if (writer->is_lock)
        return;

    bool may_have_changed_unseen = writer->may_be_mapped && writer->blob.kind != BLOB_NONE;
    if (may_have_changed_unseen || !state_equal(&writer->state, state))
        recorder_note_change(recorder, changed / 1000);
}

void recorder_collect_closed(Recorder *recorder) {
    writers_collect(recorder->writers, false, record_close, recorder);
}

/* Syncing */

static int sync_blobs(int folder, const GArray *blobs) {
    for (guint i = 0; i < blobs->len; i++) {
        AUTO_FD int file = blob_open(folder, &g_array_index(blobs, Blob, i));
        if (file < 0)
            return file;
        if (fsync(file) < 0)
            return negative_errno(-1);
    }
    return negative_errno(fsync(folder));
}

/* The blobs go first, so that no synced record names one that a power cut could lose. */
static int sync_files(const Journal *journal, const GArray *blobs, bool with_label) {
    int r = sync_blobs(journal->run->folder, blobs);
    if (r == 0 && with_label)
        r = saved_run_sync_label(journal->run);
    if (r < 0)
        return r;

    return negative_errno(fdatasync(journal->fd));
}

int recorder_sync(Recorder *recorder) {
    Journal *journal = recorder->journal;
    int r = journal_flush(journal);
    if (r < 0)
        return r;

    guint64 written = journal->header.written;
    bool with_label = !recorder->is_label_synced;
    g_autoptr(GArray) blobs = recorder->unsynced;
    recorder->unsynced = g_array_new(FALSE, FALSE, sizeof(Blob));
    recorder->needs_sync = false;
    recorder->last_sync = g_get_monotonic_time();

    lock_release(&recorder->lock);
    r = sync_files(journal, blobs, with_label);
    lock_acquire(&recorder->lock);

    recorder->last_sync = g_get_monotonic_time();
    if (r < 0) {
        recorder_note_failure(recorder, "what the run changed last", r);
        return r;
    }

    recorder->is_label_synced = true;
    journal->header.synced = MAX(journal->header.synced, written);
    return journal_flush(journal);
}

/* The keeper */

/* Compacting reads all of the journal, so it waits until that would about halve it. */
static bool is_worth_compacting(const Recorder *recorder) {
    if (!recorder->journal || recorder->passing_names < LEAST_PASSING_NAMES)
        return false;

    return 2 * recorder->passing_names * RECORDS_PER_PASSING_NAME >= recorder->journal->records;
}

/* The recorder is paused. A failure leaves the journal whole, and only costs room. */
static void compact(Recorder *recorder) {
    recorder->passing_names = 0;
    if (recorder->needs_sync)
        recorder_sync(recorder);

    lock_release(&recorder->lock);
    journal_compact(recorder->journal);
    malloc_trim(0);
    lock_acquire(&recorder->lock);
}

/* Returns whether there was anything to write. */
static bool keep_up(Recorder *recorder) {
    recorder_enter(recorder);
    recorder_collect_closed(recorder);

    Journal *journal = recorder->journal;
    bool has_records = journal && journal->waiting->len > 0 && journal_flush(journal) == 0;
    if (journal && recorder->needs_sync && g_get_monotonic_time() >= recorder->last_sync + SYNC_INTERVAL)
        recorder_sync(recorder);
    recorder_leave(recorder);

    if (is_worth_compacting(recorder)) {
        recorder_pause(recorder);
        if (is_worth_compacting(recorder))
            compact(recorder);
        recorder_resume(recorder);
    }
    return has_records;
}

static void rest(Recorder *recorder, bool was_busy) {
    if (!was_busy && !recorder->needs_sync && !recorder->is_over) {
        recorder->is_keeper_idle = true;
        if (writers_count(recorder->writers) > 0)
            lock_wait_until(&recorder->lock, &recorder->has_work, g_get_monotonic_time() + QUIET_INTERVAL);
        else
            lock_wait(&recorder->lock, &recorder->has_work);
        recorder->is_keeper_idle = false;
    }

    if (!recorder->is_over)
        lock_wait_until(&recorder->lock, &recorder->has_work, g_get_monotonic_time() + BUSY_INTERVAL);
}

static gpointer keep(gpointer data) {
    Recorder *recorder = data;
    HOLD_LOCK(&recorder->lock);

    rest(recorder, true);
    while (!recorder->is_over)
        rest(recorder, keep_up(recorder));
    return NULL;
}

/* Without a keeper, the next change or the end of the run does its work. */
void recorder_wake_keeper(Recorder *recorder) {
    if (!recorder->own_run || recorder->is_over)
        return;

    if (!recorder->keeper)
        recorder->keeper = g_thread_try_new("undo", keep, recorder, NULL);
    else if (recorder->is_keeper_idle)
        g_cond_signal(&recorder->has_work);
}

/* The end */

static void close_journal(Recorder *recorder) {
    Journal *journal = recorder->journal;
    writers_collect(recorder->writers, true, record_close, recorder);
    if (is_worth_compacting(recorder))
        compact(recorder);

    /* Without its last records, what the run wrote could not be told from someone else's work. */
    journal->header.is_closed = true;
    if (is_out_of_room(journal_flush(journal)) && undo_store_release_reserve())
        journal_flush(journal);

    if (recorder->needs_sync)
        recorder_sync(recorder);
}

/* Returns the keeper, if there is one. */
static GThread *end_recording(Recorder *recorder) {
    HOLD_LOCK(&recorder->lock);
    recorder_pause(recorder);
    recorder->is_over = true;

    if (recorder->journal)
        close_journal(recorder);
    g_clear_pointer(&recorder->journal, journal_free);
    fd_clear(&recorder->live_lock);

    recorder_resume(recorder);
    g_cond_signal(&recorder->has_work);
    return g_steal_pointer(&recorder->keeper);
}

guint recorder_finish(Recorder *recorder, const char **first) {
    GThread *keeper = end_recording(recorder);
    if (keeper)
        g_thread_join(keeper);

    HOLD_LOCK(&recorder->lock);
    *first = recorder->first_failure;
    return recorder->failures;
}
