#include "undo/replay.h"

#include "undo/journal.h"

#include <string.h>

/* No real tree is deeper. The limit ends a walk through directories that a garbled journal has put into each other. */
enum { MAX_DEPTH = 1 << 16 };

static void file_free(gpointer data) {
    File *file = data;
    state_clear(&file->before);
    state_clear(&file->after);
    g_clear_pointer(&file->entries, g_hash_table_unref);
    g_free(file);
}

static void entry_free(gpointer data) {
    Entry *entry = data;
    g_free(entry->name);
    g_free(entry);
}

static File *add_file(Replay *replay) {
    File *file = g_new0(File, 1);
    g_ptr_array_add(replay->files, file);
    return file;
}

static File *add_untouched_directory(Replay *replay) {
    File *directory = add_file(replay);
    directory->before.mode = S_IFDIR;
    directory->after.mode = S_IFDIR;
    directory->is_untouched = true;
    return directory;
}

Replay *replay_new(guint32 checkpoint) {
    Replay *replay = g_new0(Replay, 1);
    replay->files = g_ptr_array_new_with_free_func(file_free);
    replay->entries = g_ptr_array_new_with_free_func(entry_free);
    replay->by_identity = g_hash_table_new(NULL, NULL);
    replay->unfinished = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    replay->blobs = g_array_new(FALSE, FALSE, sizeof(Blob));
    replay->root = add_untouched_directory(replay);
    replay->checkpoint = checkpoint;
    return replay;
}

void replay_free(Replay *replay) {
    g_array_unref(replay->blobs);
    g_hash_table_unref(replay->unfinished);
    g_hash_table_unref(replay->by_identity);
    g_ptr_array_unref(replay->files);
    g_ptr_array_unref(replay->entries);
    g_free(replay);
}

/* Paths */

static Entry *find_entry(const File *directory, const char *name) {
    return directory->entries ? g_hash_table_lookup(directory->entries, name) : NULL;
}

Entry *replay_entry_in(Replay *replay, File *directory, const char *name) {
    Entry *entry = find_entry(directory, name);
    if (entry)
        return entry;

    entry = g_new0(Entry, 1);
    entry->directory = directory;
    entry->name = g_strdup(name);
    g_ptr_array_add(replay->entries, entry);

    if (!directory->entries)
        directory->entries = g_hash_table_new(g_str_hash, g_str_equal);
    g_hash_table_insert(directory->entries, entry->name, entry);
    return entry;
}

/* Someone else's work in a file counts against each name that the file loses, since the next may hold a copy of it. */
static void put(Entry *entry, File *file) {
    if (entry->is && entry->is != file && entry->is->has_others_work)
        entry->has_others_work = true;

    entry->is = file;
    if (file)
        file->place = entry;
}

/* For the first that is heard of an entry. One in a directory that the run made is none of the run's. */
static void put_original(Entry *entry, File *file) {
    entry->was = file;
    if (!file->home)
        file->home = entry;
    if (file_is_new(entry->directory))
        entry->has_others_work = true;
    put(entry, file);
}

static File *enter(Replay *replay, File *directory, const char *name) {
    bool is_known = find_entry(directory, name) != NULL;
    Entry *entry = replay_entry_in(replay, directory, name);
    if (entry->is && S_ISDIR(entry->is->after.mode))
        return entry->is;

    if (is_known) {
        entry->has_others_work = true;
        put(entry, add_untouched_directory(replay));
    } else {
        put_original(entry, add_untouched_directory(replay));
    }
    return entry->is;
}

/* `is_known` gets whether the entry was there already. */
static Entry *resolve(Replay *replay, const char *path, bool *is_known) {
    g_autofree char *names = g_strdup(path);
    File *directory = replay->root;
    char *name = names + 1;

    for (char *slash = strchr(name, '/'); slash; slash = strchr(name, '/')) {
        *slash = '\0';
        directory = enter(replay, directory, name);
        name = slash + 1;
    }

    *is_known = find_entry(directory, name) != NULL;
    return replay_entry_in(replay, directory, name);
}

Entry *replay_entry_at(Replay *replay, const char *path) {
    bool is_known;
    return resolve(replay, path, &is_known);
}

bool replay_knows(const Replay *replay, const char *path) {
    g_auto(GStrv) names = g_strsplit(path + 1, "/", -1);
    const File *directory = replay->root;
    for (char **name = names; *name; name++) {
        const Entry *entry = directory ? find_entry(directory, *name) : NULL;
        if (!entry)
            return false;
        directory = entry->is;
    }
    return true;
}

void replay_choose_places(const Replay *replay) {
    for (guint i = 0; i < replay->entries->len; i++) {
        Entry *entry = g_ptr_array_index(replay->entries, i);
        File *file = entry->is;
        if (file && (!file_place(file) || entry->was == file))
            file->place = entry;
    }
}

static bool is_root(const File *directory) {
    return directory->is_untouched && !directory->home && !directory->place;
}

typedef const Entry *(*NameFunc)(const File *directory);

static char *build_path(const Entry *entry, NameFunc name_of) {
    g_autoptr(GPtrArray) names = g_ptr_array_new();
    while (entry && names->len < MAX_DEPTH) {
        g_ptr_array_add(names, entry->name);
        if (is_root(entry->directory))
            break;
        entry = name_of(entry->directory);
    }
    if (!entry || !is_root(entry->directory))
        return NULL;

    GString *path = g_string_new("");
    for (guint end = names->len; end > 0; end--) {
        g_string_append_c(path, '/');
        g_string_append(path, g_ptr_array_index(names, end - 1));
    }
    return g_string_free(path, FALSE);
}

static const Entry *present_name(const File *directory) {
    return file_place(directory);
}

static const Entry *former_name(const File *directory) {
    return directory->home ? directory->home : directory->place;
}

char *entry_present_path(const Entry *entry) {
    return build_path(entry, present_name);
}

char *entry_former_path(const Entry *entry) {
    return build_path(entry, former_name);
}

/* Records */

static File *find_file(const Replay *replay, const State *state) {
    File *file = g_hash_table_lookup(replay->by_identity, GSIZE_TO_POINTER(state->identity));
    return file && state_same_type(&file->after, state) ? file : NULL;
}

static void update(Replay *replay, File *file, const State *state) {
    /* Only a record with a path can say what is staged in git's index. */
    guint64 staged = state->staged;
    if (!staged && state_equal(&file->after, state))
        staged = file->after.staged;

    /* A file that another has taken the place of may turn up again, and is then a different one. */
    gpointer earlier = GSIZE_TO_POINTER(file->after.identity);
    if (g_hash_table_lookup(replay->by_identity, earlier) == file)
        g_hash_table_remove(replay->by_identity, earlier);

    state_clear(&file->after);
    file->after = state_copy(state);
    file->after.staged = staged;
    g_hash_table_insert(replay->by_identity, GSIZE_TO_POINTER(state->identity), file);
}

static File *add_original(Replay *replay, const State *state) {
    File *file = add_file(replay);
    file->before = state_copy(state);
    update(replay, file, state);
    return file;
}

/* Whether a call has found the file as the run left it. An undo may have put an equal one in its place. */
static bool is_as_left(const File *file, const State *found) {
    if (!state_same_type(&file->after, found))
        return false;
    if (S_ISDIR(found->mode) || state_equivalent(&file->after, found))
        return true;

    return (file->is_open || file->calls > 0) && file->after.identity == found->identity;
}

static void see_again(Replay *replay, File *file, const State *found) {
    if (!is_as_left(file, found))
        file->has_others_work = true;

    if (file->is_untouched) {
        file->before = state_copy(found);
        file->is_untouched = false;
    }
    update(replay, file, found);
}

static void see_first(Replay *replay, Entry *entry, const State *found) {
    File *known = find_file(replay, found);
    bool is_other_name =
        known && !S_ISDIR(found->mode) && !file_is_new(known) && (known->before.names > 1 || !known->home);
    if (is_other_name) {
        see_again(replay, known, found);
        put_original(entry, known);
        return;
    }

    /* Someone else has moved or linked the file here, and it is not where the run left it. */
    if (known && file_place(known)) {
        known->has_others_work = true;
        entry->has_others_work = true;
    }
    put_original(entry, add_original(replay, found));
}

/* A directory that is made where one was deleted counts as that one, so that what it held can come back into it. */
static File *file_for(Replay *replay, const Entry *entry, const State *state) {
    File *known = find_file(replay, state);
    if (known)
        return known;

    File *former = entry->was;
    if (S_ISDIR(state->mode) && former && S_ISDIR(former->before.mode) && !file_place(former))
        return former;
    return add_file(replay);
}

static void see_outcome(Replay *replay, Entry *entry, const State *state) {
    if (!state_exists(state)) {
        put(entry, NULL);
        return;
    }

    File *file = file_for(replay, entry, state);
    update(replay, file, state);
    put(entry, file);
}

static void see_at_known(Replay *replay, Entry *entry, const State *found) {
    File *left = entry->is;
    if (!left && !state_exists(found))
        return;
    if (left && (is_as_left(left, found) || find_file(replay, found) == left)) {
        see_again(replay, left, found);
        return;
    }

    /* Another call of the run is under way here. */
    if (entry->calls > 0) {
        see_outcome(replay, entry, found);
        return;
    }

    entry->has_others_work = true;
    put(entry, state_exists(found) ? add_original(replay, found) : NULL);
    if (entry->is)
        entry->is->has_others_work = true;
}

static void count_unfinished(Replay *replay, const char *path, int step) {
    int count = GPOINTER_TO_INT(g_hash_table_lookup(replay->unfinished, path)) + step;
    if (count > 0)
        g_hash_table_insert(replay->unfinished, g_strdup(path), GINT_TO_POINTER(count));
    else
        g_hash_table_remove(replay->unfinished, path);
}

/* Returns the file that the call found, or NULL. */
static File *see_before(Replay *replay, const Record *record) {
    if (!record->path[0]) {
        File *known = find_file(replay, &record->state);
        if (!known)
            return add_original(replay, &record->state);

        see_again(replay, known, &record->state);
        return known;
    }

    bool is_known;
    Entry *entry = resolve(replay, record->path, &is_known);
    if (is_known)
        see_at_known(replay, entry, &record->state);
    else if (state_exists(&record->state))
        see_first(replay, entry, &record->state);

    entry->calls++;
    count_unfinished(replay, record->path, 1);
    return entry->is;
}

static void play_before(Replay *replay, const Record *record) {
    File *file = see_before(replay, record);
    if (!file)
        return;

    file->calls++;
    if (file->blob.kind == BLOB_NONE && !file_is_new(file))
        file->blob = record->blob;
}

static void end_call(File *file) {
    if (file && file->calls > 0)
        file->calls--;
}

/* Returns the file that the call left, or NULL. */
static File *see_after(Replay *replay, const Record *record) {
    if (!record->path[0]) {
        File *known = find_file(replay, &record->state);
        if (known)
            update(replay, known, &record->state);
        if (!(record->flags & RECORD_IS_CLOSED))
            end_call(known);
        return known;
    }

    Entry *entry = replay_entry_at(replay, record->path);
    if (entry->calls > 0) {
        entry->calls--;
        end_call(entry->is);
    }
    count_unfinished(replay, record->path, -1);

    see_outcome(replay, entry, &record->state);
    return entry->is;
}

static void play_after(Replay *replay, const Record *record) {
    File *file = see_after(replay, record);
    if (!file)
        return;

    file->is_open = record->flags & RECORD_IS_OPEN;
    file->is_held = record->flags & RECORD_IS_HELD;
    if (!(record->flags & RECORD_IS_SHARED))
        return;

    /* The close of a file may be noticed only after the run has put a copy in its place. */
    file->has_others_work = true;
    if (file->place)
        file->place->has_others_work = true;
}

void replay_add(const Record *record, void *data) {
    Replay *replay = data;
    if (blob_is_stored(&record->blob))
        g_array_append_val(replay->blobs, record->blob);

    if (record->type == RECORD_CHECKPOINT && record->checkpoint.number == replay->checkpoint)
        replay->has_begun = true;
    else if (record->type == RECORD_BEFORE && replay->has_begun)
        play_before(replay, record);
    else if (record->type == RECORD_AFTER && replay->has_begun)
        play_after(replay, record);
}

Replay *replay_run(const SavedRun *run, guint32 checkpoint, GError **error) {
    g_autoptr(Replay) replay = replay_new(checkpoint);
    if (!journal_read(run, replay_add, replay, error))
        return NULL;

    if (!replay->has_begun) {
        (void)fail(error, "run %s has no checkpoint %u; see askfirst checkpoints %s", run->id, checkpoint, run->id);
        return NULL;
    }
    return g_steal_pointer(&replay);
}
