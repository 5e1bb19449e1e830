#include "undo/edit.h"

#include "base/path.h"
#include "policy/rules/git.h"
#include "undo/git_index.h"
#include "undo/recorder_parts.h"

#include <fcntl.h>

/* Each writer holds a descriptor, so with this many the closed ones do not wait for the keeper. */
enum { MANY_WRITERS = 128 };

typedef struct {
    char *path; /* RECORD_NO_PATH for a file that is no longer at the path by which it was opened */
    int directory;
    char *name;
    Loss loss;
    State before;
    State after;
    Blob blob;

    bool is_recorded;
    Writer *writer; /* of the file that was there, if the run has that open */
    bool had_other_writer;
    bool is_opened;
    bool is_found_open; /* by an open that may have been counted already */
    bool may_be_mapped;
} Touch;

static void touch_clear(gpointer data) {
    Touch *touch = data;
    g_free(touch->path);
    g_free(touch->name);
    state_clear(&touch->before);
    state_clear(&touch->after);
}

static gpointer key_of(const State *state) {
    return GSIZE_TO_POINTER(state->identity);
}

static Cover cover_of(const Recorder *recorder, const State *state) {
    return GPOINTER_TO_INT(g_hash_table_lookup(recorder->covered, key_of(state)));
}

/* The caller holds the lock. */
static Touch *add_touch(Edit *edit, const char *path, int directory, const char *name) {
    if (!edit->touches) {
        recorder_enter(edit->recorder);
        edit->touches = g_array_new(FALSE, FALSE, sizeof(Touch));
        g_array_set_clear_func(edit->touches, touch_clear);
    }

    Touch touch = {.path = g_strdup(path), .directory = directory, .name = g_strdup(name)};
    g_array_append_val(edit->touches, touch);
    return &g_array_index(edit->touches, Touch, edit->touches->len - 1);
}

static Touch *last_touch(const Edit *edit) {
    return edit->touches ? &g_array_index(edit->touches, Touch, edit->touches->len - 1) : NULL;
}

/* Before the call */

/* Waits while another thread saves the file, which must not change until then. */
static void read_before(Recorder *recorder, Touch *touch) {
    while (true) {
        state_clear(&touch->before);
        touch->before = state_read(touch->directory, touch->name, NULL);
        if (!g_hash_table_contains(recorder->being_saved, key_of(&touch->before)))
            return;

        lock_wait(&recorder->lock, &recorder->progress);
    }
}

static bool is_at_its_path(const Touch *touch) {
    g_auto(State) there = state_read(AT_FDCWD, touch->path, NULL);
    if (!state_exists(&there) && errno == ENAMETOOLONG)
        return true;

    return there.identity == touch->before.identity;
}

/* Any run may have deleted the file, since this one got its descriptor. */
static void unshare_from_store(guint64 identity) {
    g_auto(GStrv) ids = undo_store_list_ids();
    for (char **id = ids; *id; id++) {
        g_autofree char *path = undo_store_path(*id);
        AUTO_FD int folder = open(path, O_PATH | O_DIRECTORY | O_CLOEXEC);
        blob_unshare(folder, identity);
    }
}

/*
 * A descriptor can lead to a file that has lost its name. Returns whether that needs a record, because it has others.
 * The store's link to a deleted file is none of those, and must not change with it.
 */
static bool follow_nameless(Recorder *recorder, Touch *touch) {
    touch->path[0] = '\0';
    if (S_ISREG(touch->before.mode) && touch->before.names > 0) {
        lock_release(&recorder->lock);
        unshare_from_store(touch->before.identity);
        lock_acquire(&recorder->lock);
        read_before(recorder, touch);
    }
    return S_ISREG(touch->before.mode) && touch->before.names > 0;
}

static void save_content(Recorder *recorder, Touch *touch, const char *path) {
    gpointer key = key_of(&touch->before);
    Doomed file = {
        .path = path,
        .directory = touch->directory,
        .name = touch->name,
        .state = &touch->before,
        .loses_last_name = touch->loss == LOSES_NAME && touch->before.names == 1 && !touch->writer,
    };

    g_hash_table_add(recorder->being_saved, key);
    recorder_save_content(recorder, &file, &touch->blob);
    g_hash_table_remove(recorder->being_saved, key);
    g_cond_broadcast(&recorder->progress);

    /* A link has not let the file change, and the store counts on its time. Any other may have changed meanwhile. */
    if (touch->blob.kind != BLOB_LINK)
        read_before(recorder, touch);
}

static bool has_writer(const Touch *touch) {
    AUTO_FD int file = file_content_open(touch->directory, touch->name);
    return file_content_writers(file) == WRITERS_SOME;
}

static void note_unrecorded(Recorder *recorder, const char *path, int error) {
    recorder_note_failure(recorder, path, error);
    if (!recorder->own_run)
        return;

    recorder->has_lost_records = true;
    if (recorder->journal)
        journal_mark_incomplete(recorder->journal);
}

static int record_before(Recorder *recorder, Touch *touch, const char *path, guint64 staged) {
    int r = recorder_open(recorder);
    if (r < 0)
        return r;

    bool is_file = S_ISREG(touch->before.mode);
    if (is_file && touch->loss != LOSES_NOTHING && cover_of(recorder, &touch->before) == COVER_NONE)
        save_content(recorder, touch, path);

    touch->before.staged = staged;
    r = recorder_write(
        recorder, &(Record){.type = RECORD_BEFORE, .path = touch->path, .state = touch->before, .blob = touch->blob});
    if (r < 0)
        return r;
    touch->is_recorded = true;

    /* An undo leaves alone what it cannot save, and may try another way. A run goes on. */
    bool is_settled = blob_is_stored(&touch->blob) || (touch->blob.kind == BLOB_LOST && recorder->own_run);
    if (is_settled && touch->blob.kind != BLOB_LINK)
        g_hash_table_insert(recorder->covered, key_of(&touch->before), GINT_TO_POINTER(COVER_SAVED));

    /* A file is safe from a power cut before it is destroyed. In a burst, the keeper syncs many at once, just after. */
    if (blob_is_stored(&touch->blob) && g_get_monotonic_time() >= recorder->last_sync + SYNC_INTERVAL)
        recorder_sync(recorder);
    return 0;
}

bool edit_touch(Edit *edit, const char *path, int directory, const char *name, Loss loss) {
    Recorder *recorder = edit->recorder;
    guint64 staged = git_index_staged(path, directory, name);

    HOLD_LOCK(&recorder->lock);
    Touch *touch = add_touch(edit, path, directory, name);
    touch->loss = loss;
    read_before(recorder, touch);

    /* Where a file is moved to, the run may open it unseen, and that close must not count against an earlier open. */
    bool is_pinned = name[0] == '\0';
    if (!is_pinned && loss == LOSES_CONTENT && writers_find(recorder->writers, touch->before.identity))
        recorder_collect_closed(recorder);

    touch->writer = writers_find(recorder->writers, touch->before.identity);
    if (touch->writer)
        touch->writer->calls++;

    /* An open file was saved when it was opened, and its close will say how it ends up. */
    if (is_pinned && touch->writer)
        return true;
    if (is_pinned && !is_at_its_path(touch) && !follow_nameless(recorder, touch))
        return true;

    /* While another edit is under way, a writer may be the run's own, and not counted yet. */
    if (is_pinned && loss == LOSES_CONTENT && recorder->edits == 1)
        touch->had_other_writer = !writers_find(recorder->writers, touch->before.identity) && has_writer(touch);

    int r = record_before(recorder, touch, path, staged);
    if (r < 0) {
        note_unrecorded(recorder, path, r);
        return false;
    }
    return touch->blob.kind != BLOB_LOST;
}

bool edit_has_linked(const Edit *edit) {
    const Touch *touch = last_touch(edit);
    return touch && touch->blob.kind == BLOB_LINK;
}

void edit_add_arrival(Edit *edit, const char *path, int directory, const char *name) {
    HOLD_LOCK(&edit->recorder->lock);
    Touch *touch = add_touch(edit, path, directory, name);
    touch->is_recorded = edit->recorder->journal != NULL;

    /* A file may be moved in while the run still writes it. */
    touch->is_found_open = has_writer(touch);
    touch->is_opened = touch->is_found_open;
    touch->may_be_mapped = true;
}

/* Each open of a writer has to be counted, or its close would pass for someone else's. */
static void touch_if_open(Edit *edit, int file) {
    g_auto(State) state = state_read(file, "", NULL);

    HOLD_LOCK(&edit->recorder->lock);
    if (!writers_find(edit->recorder->writers, state.identity))
        return;

    /* This may wait for a checkpoint, so the writer is looked for again. */
    Touch *touch = add_touch(edit, RECORD_NO_PATH, file, "");
    touch->writer = writers_find(edit->recorder->writers, state.identity);
    if (touch->writer)
        touch->writer->calls++;
}

void edit_opened(Edit *edit, int file, int flags) {
    if ((flags & O_ACCMODE) == O_RDONLY)
        return;
    if (!edit->touches)
        touch_if_open(edit, file);

    Touch *touch = last_touch(edit);
    if (!touch)
        return;

    touch->is_opened = true;
    touch->may_be_mapped = (flags & O_ACCMODE) == O_RDWR;
}

/* After the call */

static bool is_git_lock(const char *path) {
    return g_str_has_suffix(path, ".lock") && git_find_dot_git(path);
}

/* `git status` takes a lock and refreshes the index, and no checkpoint needs to follow that. */
static bool is_a_change(const Touch *touch) {
    if (is_git_lock(touch->path))
        return false;
    if (touch->before.staged && touch->before.staged == touch->after.staged)
        return false;

    return touch->before.identity != touch->after.identity || !state_equal(&touch->before, &touch->after);
}

static void track_writer(Recorder *recorder, const Touch *touch) {
    Writer *writer = touch->is_found_open ? writers_find(recorder->writers, touch->after.identity) : NULL;
    if (!writer)
        writer = writers_add(recorder->writers, touch->directory, touch->name, &touch->after);
    if (!writer)
        return;

    writer->is_lock = is_git_lock(touch->path);
    writer->may_be_mapped |= touch->may_be_mapped;
    writer->is_shared |= touch->had_other_writer;
}

static bool is_replaced(const Touch *touch) {
    return touch->before.identity != touch->after.identity;
}

/* Whether any touched path has this inode, before the call or after. A rename has its ends first and last. */
static bool is_at_an_end(const Edit *edit, guint64 identity, bool after) {
    const Touch *ends[] = {&g_array_index(edit->touches, Touch, 0), last_touch(edit)};
    for (size_t i = 0; i < G_N_ELEMENTS(ends); i++) {
        const State *state = after ? &ends[i]->after : &ends[i]->before;
        if (state->identity == identity)
            return true;
    }
    return false;
}

static bool is_only_name(const State *state) {
    return state_exists(state) && (S_ISDIR(state->mode) || state->names == 1);
}

static void update_cover(const Edit *edit, const Touch *touch) {
    Recorder *recorder = edit->recorder;

    /* Forget an inode that is gone, since a new file may get its number. */
    if (is_only_name(&touch->before) && !is_at_an_end(edit, touch->before.identity, true)) {
        if (cover_of(recorder, &touch->before) == COVER_NEW)
            recorder->passing_names++;
        g_hash_table_remove(recorder->covered, key_of(&touch->before));
    }

    if (is_only_name(&touch->after) && !is_at_an_end(edit, touch->after.identity, false))
        g_hash_table_insert(recorder->covered, key_of(&touch->after), GINT_TO_POINTER(COVER_NEW));
}

static void record_after(const Edit *edit, const Touch *touch) {
    Recorder *recorder = edit->recorder;
    Record record = {.type = RECORD_AFTER, .path = touch->path, .state = touch->after};
    if (writers_find(recorder->writers, touch->after.identity))
        record.flags |= RECORD_IS_OPEN;

    bool has_new_directory = S_ISDIR(touch->after.mode) && is_replaced(touch);
    if (has_new_directory && is_at_an_end(edit, touch->after.identity, false))
        record.flags |= RECORD_IS_MOVED;
    journal_add(recorder->journal, &record);

    if (touch->writer && is_replaced(touch) && touch->loss == LOSES_CONTENT)
        touch->writer->has_left = true;
    if (is_replaced(touch))
        update_cover(edit, touch);
    if (is_a_change(touch))
        recorder_note_change(recorder, g_get_real_time());
}

/* This part takes no lock. */
static void prepare_end(const Edit *edit, Touch *touch) {
    touch->after.staged = git_index_staged(touch->path, touch->directory, touch->name);
    if (touch->blob.kind != BLOB_LINK)
        return;

    /* A file that has kept its name, since the call failed, must not stay linked to the store. */
    g_auto(State) now = state_read(touch->directory, touch->name, NULL);
    if (now.identity == touch->before.identity)
        blob_unshare(edit->recorder->saver.run->folder, now.identity);
}

static bool lies_below_first(const Edit *edit, const Touch *touch) {
    const Touch *first = &g_array_index(edit->touches, Touch, 0);
    return S_ISDIR(first->before.mode) && strchr(touch->name, '/') && path_below(touch->path, first->path);
}

static void read_after(const Edit *edit, Touch *touch) {
    Recorder *recorder = edit->recorder;
    if (touch->writer)
        touch->writer->calls--;
    if (!touch->is_recorded && !(touch->writer && touch->is_opened))
        return;

    /* What was touched below a directory has left with it or has stayed, and may be out of reach either way. */
    if (lies_below_first(edit, touch)) {
        if (!is_replaced(&g_array_index(edit->touches, Touch, 0)))
            touch->after = state_copy(&touch->before);
        return;
    }

    guint64 staged = touch->after.staged;
    touch->after = state_read(touch->directory, touch->name, NULL);
    touch->after.staged = staged;
    if (touch->is_opened && S_ISREG(touch->after.mode))
        track_writer(recorder, touch);
}

void edit_end(Edit *edit) {
    GArray *touches = edit->touches;
    Recorder *recorder = edit->recorder;
    if (!touches)
        return;

    for (guint i = 0; i < touches->len; i++)
        prepare_end(edit, &g_array_index(touches, Touch, i));

    HOLD_LOCK(&recorder->lock);
    for (guint i = 0; i < touches->len; i++)
        read_after(edit, &g_array_index(touches, Touch, i));

    /* What a directory held was touched after it, and has to be gone before the directory is. */
    for (guint end = touches->len; end > 0; end--) {
        const Touch *touch = &g_array_index(touches, Touch, end - 1);
        if (touch->is_recorded)
            record_after(edit, touch);
    }

    if (last_touch(edit)->is_opened && writers_count(recorder->writers) % MANY_WRITERS == 0)
        recorder_collect_closed(recorder);
    recorder_wake_keeper(recorder);
    recorder_leave(recorder);
    g_clear_pointer(&edit->touches, g_array_unref);
}
