#include "undo/changes.h"

#include "base/tree.h"
#include "undo/settle.h"

#include <dirent.h>
#include <fcntl.h>

static const State NOTHING;

static void change_free(gpointer data) {
    Change *change = data;
    state_clear(&change->now);
    g_free(change->path);
    g_free(change->former_path);
    g_free(change);
}
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Change, change_free)

void changes_free(Changes *changes) {
    opener_free(changes->opener);
    g_hash_table_unref(changes->by_entry);
    g_hash_table_unref(changes->split);
    g_ptr_array_unref(changes->all);
    replay_free(changes->replay);
    g_free(changes);
}

Change *changes_at(const Changes *changes, const Entry *entry) {
    return g_hash_table_lookup(changes->by_entry, entry);
}

const State *change_before(const Change *change) {
    return change->entry->was ? &change->entry->was->before : &NOTHING;
}

const State *change_after(const Change *change) {
    return change->entry->is ? &change->entry->is->after : &NOTHING;
}

bool change_only_refreshes_index(const Change *change) {
    guint64 staged = change_before(change)->staged;
    return staged && staged == change_after(change)->staged;
}

bool change_only_freshens(const Change *change) {
    if (change->entry->was != change->entry->is || change->is_rewritten)
        return false;

    return change_before(change)->mode == change_after(change)->mode;
}

bool change_is_lost(const Change *change) {
    const File *file = change->entry->was;
    if (!file || !S_ISREG(file->before.mode) || blob_is_stored(&file->blob))
        return false;

    return change->is_rewritten || !file_place(file);
}

/* The file that is at its place, whatever has been done to it since the run. */
static int open_present(const Changes *changes, const File *file, State *now) {
    const Entry *place = file_place(file);
    g_autofree char *path = place ? entry_present_path(place) : NULL;
    if (!path)
        return -ENOENT;

    *now = opener_state(changes->opener, path, NULL);
    return opener_open_file(changes->opener, path);
}

int changes_open_before(const Changes *changes, const File *file) {
    if (file->blob.kind != BLOB_NONE)
        return blob_open(changes->run->folder, &file->blob);

    g_auto(State) now = {0};
    AUTO_FD int present = open_present(changes, file, &now);
    if (present >= 0 && !state_equal(&now, &file->after))
        return -ESTALE;
    return fd_steal(&present);
}

static bool has_saved_content(const Changes *changes, const File *file, int present) {
    AUTO_FD int saved = blob_open(changes->run->folder, &file->blob);
    return saved >= 0 && present >= 0 && file_content_equal(saved, present);
}

static bool has_moved_here(const Entry *entry) {
    return entry->is && entry->is != entry->was && entry->is->home;
}

/* Whether a file that looks like the one from before will do. It will not if either of them has yet to move. */
static bool can_stand_in(const Changes *changes, const Change *change) {
    const Entry *entry = change->entry;
    if (change->now.identity == entry->was->before.identity)
        return true;
    if (file_place(entry->was) || has_moved_here(entry))
        return false;
    if (g_hash_table_contains(changes->split, entry->was) || g_hash_table_contains(changes->split, entry->is))
        return false;

    return !S_ISDIR(change->now.mode) || !entry->is;
}

bool changes_is_as_before(const Changes *changes, const Change *change) {
    if (!state_equal(change_before(change), &change->now))
        return false;

    const Entry *entry = change->entry;
    if (!entry->was)
        return true;

    if (entry->is != entry->was && !can_stand_in(changes, change))
        return false;
    if (!S_ISREG(change->now.mode) || entry->was->blob.kind == BLOB_NONE)
        return true;

    AUTO_FD int present = opener_open_file(changes->opener, change->path);
    return has_saved_content(changes, entry->was, present);
}

/* Finding the changes */

static void note_counterpart(const Changes *changes, GHashTable *counterparts, File *file, File *counterpart) {
    gpointer known;
    if (!file)
        return;

    if (!g_hash_table_lookup_extended(counterparts, file, NULL, &known))
        g_hash_table_insert(counterparts, file, counterpart);
    else if (known != counterpart)
        g_hash_table_add(changes->split, file);
}

static void find_split_files(const Changes *changes) {
    g_autoptr(GHashTable) counterparts = g_hash_table_new(NULL, NULL);
    const GPtrArray *entries = changes->replay->entries;
    for (guint i = 0; i < entries->len; i++) {
        const Entry *entry = g_ptr_array_index(entries, i);
        note_counterpart(changes, counterparts, entry->was, entry->is);
        note_counterpart(changes, counterparts, entry->is, entry->was);
    }
}

typedef struct {
    Changes *changes;
    GHashTable *sought; /* maps an identity to its File */
} NameSearch;

static TreeStep check_name(const char *relative, const char *name G_GNUC_UNUSED, unsigned type, void *data) {
    const NameSearch *search = data;
    if (type == DT_DIR)
        return TREE_ENTER;

    g_autofree char *path = g_strconcat(search->changes->run->project, relative, NULL);
    g_auto(State) state = opener_state(search->changes->opener, path, NULL);
    File *file = g_hash_table_lookup(search->sought, GSIZE_TO_POINTER(state.identity));
    if (!file)
        return TREE_SKIP;

    Entry *entry = replay_entry_at(search->changes->replay, path);
    if (entry->was || entry->is)
        return TREE_SKIP;

    /* A name that the run never touched is of no concern if the run did not change the file either. */
    if (!state_equal(&state, &file->after) && state_equal(&file->before, &file->after))
        return TREE_SKIP;

    entry->was = file;
    entry->is = file;
    file->place = entry;
    if (!file->home)
        file->home = entry;

    g_hash_table_remove(search->sought, GSIZE_TO_POINTER(state.identity));
    return g_hash_table_size(search->sought) > 0 ? TREE_SKIP : TREE_STOP;
}

/* A file that has lost the names that the run used may live on under a hard link. Only then is the project searched. */
static void find_other_names(Changes *changes) {
    g_autoptr(GHashTable) sought = g_hash_table_new(NULL, NULL);
    const GPtrArray *files = changes->replay->files;
    for (guint i = 0; i < files->len; i++) {
        File *file = g_ptr_array_index(files, i);
        if (file_is_new(file) || S_ISDIR(file->before.mode))
            continue;

        const Entry *place = file_place(file);
        bool has_lost_names = file->before.names > 1 && (!place || place->was != file);
        if (has_lost_names || (!file->home && !place))
            g_hash_table_insert(sought, GSIZE_TO_POINTER(file->after.identity), file);
    }

    const char *project = changes->run->project;
    if (!project || g_hash_table_size(sought) == 0)
        return;

    AUTO_FD int top = fcntl(opener_directory(changes->opener, project), F_DUPFD_CLOEXEC, 0);
    tree_walk(top, ".", true, check_name, &(NameSearch){changes, sought});
}

/* A run can put a file's time back, so equal states prove nothing about content, which has to be compared. */
static bool is_rewritten(const Changes *changes, const File *file) {
    if (!S_ISREG(file->before.mode) || file->blob.kind == BLOB_NONE)
        return false;
    if (file->before.size != file->after.size || file->before.modified != file->after.modified)
        return true;
    if (!blob_is_stored(&file->blob) || !file_place(file))
        return false;

    g_auto(State) now = {0};
    AUTO_FD int present = open_present(changes, file, &now);
    return state_equal(&now, &file->after) && !has_saved_content(changes, file, present);
}

static bool is_altered(const Change *change) {
    const File *file = change->entry->was;
    return change->is_rewritten || !state_equal(&file->before, &file->after);
}

static bool makes_a_difference(const Changes *changes, const Change *change) {
    const Entry *entry = change->entry;
    if (entry->was == entry->is)
        return is_altered(change);
    if (!entry->was || !entry->is || has_moved_here(entry))
        return true;

    /* A file was replaced by one like it, as an undo does. If that has changed since, its content is not known. */
    if (!state_equal(&entry->was->before, &entry->is->after))
        return true;
    if (!state_equal(&change->now, &entry->is->after))
        return file_place(entry->was) != NULL;
    return !changes_is_as_before(changes, change);
}

/* Whether the entry's former path still leads to it, though the run has removed directories on the way. */
static bool is_former_path_free(const Entry *entry) {
    const File *directory = entry->directory;
    while (!file_place(directory) && directory->home) {
        if (directory->home->is)
            return false;
        directory = directory->home->directory;
    }

    g_autofree char *former = directory->home ? entry_former_path(directory->home) : NULL;
    g_autofree char *present = file_place(directory) ? entry_present_path(directory->place) : NULL;
    return former && g_strcmp0(former, present) == 0;
}

static Change *change_new(const Changes *changes, Entry *entry) {
    g_autoptr(Change) change = g_new0(Change, 1);
    change->entry = entry;
    change->former_path = entry_former_path(entry);
    if (!change->former_path)
        return NULL;

    change->path = entry_present_path(entry);
    bool is_in_sight = change->path || is_former_path_free(entry);
    if (!change->path)
        change->path = g_strdup(change->former_path);
    if (is_in_sight)
        change->now = opener_state(changes->opener, change->path, NULL);

    change->is_rewritten = entry->was && is_rewritten(changes, entry->was);
    return g_steal_pointer(&change);
}

static void add_change(Changes *changes, Entry *entry) {
    bool is_untouched = entry->was == entry->is && (!entry->is || entry->is->is_untouched);
    if (is_untouched)
        return;

    g_autoptr(Change) change = change_new(changes, entry);
    if (!change || !makes_a_difference(changes, change))
        return;

    g_hash_table_insert(changes->by_entry, entry, change);
    g_ptr_array_add(changes->all, g_steal_pointer(&change));
}

static int compare_paths(gconstpointer one, gconstpointer other) {
    const Change *one_change = *(Change *const *)one;
    const Change *other_change = *(Change *const *)other;
    return strcmp(one_change->path, other_change->path);
}

static void pair_if_replaced(Change *earlier, Change *later) {
    if (change_kind(earlier) != CHANGE_DELETED || change_kind(later) != CHANGE_CREATED)
        return;
    if (!g_str_equal(earlier->path, later->path) || !state_same_type(change_before(earlier), change_after(later)))
        return;

    earlier->successor = later;
    later->predecessor = earlier;
}

/* The changes are sorted, so two at one path are neighbours. */
static void pair_in_swapped_folders(const GPtrArray *all) {
    for (guint i = 1; i < all->len; i++) {
        pair_if_replaced(g_ptr_array_index(all, i - 1), g_ptr_array_index(all, i));
        pair_if_replaced(g_ptr_array_index(all, i), g_ptr_array_index(all, i - 1));
    }
}

Changes *changes_new(const SavedRun *run, Replay *replay) {
    Changes *changes = g_new0(Changes, 1);
    changes->run = run;
    changes->replay = replay;
    changes->opener = opener_new();
    changes->all = g_ptr_array_new_with_free_func(change_free);
    changes->by_entry = g_hash_table_new(NULL, NULL);
    changes->split = g_hash_table_new(NULL, NULL);

    replay_choose_places(replay);
    find_other_names(changes);
    find_split_files(changes);
    for (guint i = 0; i < replay->entries->len; i++)
        add_change(changes, g_ptr_array_index(replay->entries, i));

    g_ptr_array_sort(changes->all, compare_paths);
    pair_in_swapped_folders(changes->all);
    opener_apply_modes(changes->opener);
    return changes;
}

static bool check_blobs(const SavedRun *run, const Replay *replay, GError **error) {
    g_autoptr(GHashTable) given_up = g_hash_table_new(NULL, NULL);
    for (guint i = 0; i < replay->blobs->len; i++) {
        const Blob *blob = &g_array_index(replay->blobs, Blob, i);
        BlobHealth health = blob_check(run->folder, blob, false);
        if (health == BLOB_IS_GIVEN_UP)
            g_hash_table_add(given_up, GSIZE_TO_POINTER(blob->number));
        if (health != BLOB_IS_DAMAGED)
            continue;

        g_autofree char *part = g_strdup_printf("the saved file %s is missing or has changed", blob_name(blob).text);
        return saved_run_fail_damaged(run, part, error);
    }

    for (guint i = 0; i < replay->files->len; i++) {
        Blob *blob = &((File *)g_ptr_array_index(replay->files, i))->blob;
        if (blob->kind == BLOB_LINK && g_hash_table_contains(given_up, GSIZE_TO_POINTER(blob->number)))
            blob->kind = BLOB_LOST;
    }
    return true;
}

Changes *changes_load(const SavedRun *run, guint32 checkpoint, GError **error) {
    bool is_live = saved_run_is_live(run);
    g_autoptr(Replay) replay = replay_run(run, checkpoint, error);
    if (!replay || !check_blobs(run, replay, error))
        return NULL;

    settle_replay(run, replay, is_live ? SETTLE_AS_IT_IS : SETTLE_LATE);
    return changes_new(run, g_steal_pointer(&replay));
}

/* Naming them */

static bool is_renamed_to(const Entry *entry) {
    return has_moved_here(entry) && entry->is->home->is != entry->is && entry->is->place == entry;
}

const Change *changes_origin(const Changes *changes, const Change *change) {
    return is_renamed_to(change->entry) ? changes_at(changes, change->entry->is->home) : change->predecessor;
}

ChangeKind change_kind(const Change *change) {
    const Entry *entry = change->entry;
    if (is_renamed_to(entry))
        return CHANGE_RENAMED;
    if (change->predecessor)
        return CHANGE_CHANGED;
    if (change->successor)
        return CHANGE_NONE;
    if (entry->is)
        return entry->was ? CHANGE_CHANGED : CHANGE_CREATED;

    const Entry *place = file_place(entry->was);
    bool is_told_elsewhere = place && entry->was->home == entry && is_renamed_to(place);
    return is_told_elsewhere ? CHANGE_NONE : CHANGE_DELETED;
}

const char *change_kind_name(ChangeKind kind) {
    static const char *const names[] = {
        [CHANGE_CREATED] = "created",
        [CHANGE_CHANGED] = "changed",
        [CHANGE_RENAMED] = "renamed",
        [CHANGE_DELETED] = "deleted",
    };
    return names[kind];
}
