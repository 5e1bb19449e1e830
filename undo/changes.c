#include "undo/changes.h"

#include "undo/snapshot.h"

#include <fcntl.h>

/* A run that was killed with its daemon may have written for this long after its last record. */
#define LAST_WRITES G_GINT64_CONSTANT(1000000000)

typedef struct {
    Changes *changes;
    GHashTable *lost; /* blob numbers */
} Loading;

static void change_free(gpointer data) {
    Change *change = data;
    state_clear(&change->before);
    state_clear(&change->after);
    g_free(change->path);
    g_free(change);
}

static Change *change_at(Changes *changes, const char *path) {
    Change *change = g_hash_table_lookup(changes->by_path, path);
    if (!change) {
        change = g_memdup2(&(Change){.path = g_strdup(path)}, sizeof *change);
        g_ptr_array_add(changes->all, change);
        g_hash_table_insert(changes->by_path, change->path, change);
    }
    return change;
}

static void on_before(const char *path, State *state, void *data) {
    Loading *loading = data;
    if (path[0] != '/') {
        g_hash_table_add(loading->lost, GSIZE_TO_POINTER(state->blob));
        state_clear(state);
        return;
    }
    Change *change = change_at(loading->changes, path);
    state_clear(&change->before);
    change->before = *state;
}

static void on_after(const char *path, State *state, void *changes) {
    Change *change = change_at(changes, path);
    state_clear(&change->after);
    change->after = *state;
}

static int by_path(gconstpointer one, gconstpointer other) {
    return strcmp((*(Change *const *)one)->path, (*(Change *const *)other)->path);
}

static void follow_inodes(const Changes *changes) {
    g_autoptr(GHashTable) by_identity = g_hash_table_new(g_int64_hash, g_int64_equal);
    for (guint i = 0; i < changes->all->len; i++) {
        Change *change = changes->all->pdata[i];
        if (change->after.mode && change->after.identity != change->before.identity)
            g_hash_table_insert(by_identity, &change->after.identity, change);
    }
    for (guint i = 0; i < changes->all->len; i++) {
        Change *change = changes->all->pdata[i];
        if (change->before.mode)
            change->moved_to = change->after.identity == change->before.identity
                                   ? change
                                   : g_hash_table_lookup(by_identity, &change->before.identity);
        if (change->moved_to && change->moved_to != change)
            change->moved_to->moved_from = change;
    }
}

Changes *changes_load(const Shelf *shelf) {
    Changes *changes = g_new0(Changes, 1);
    *changes = (Changes){shelf, reach_new(), g_ptr_array_new_with_free_func(change_free),
                         g_hash_table_new(g_str_hash, g_str_equal)};
    g_autoptr(GHashTable) lost = g_hash_table_new(NULL, NULL);
    state_parse_file(shelf->directory, SHELF_BEFORE, on_before, &(Loading){changes, lost});
    if (!state_parse_file(shelf->directory, SHELF_AFTER, on_after, changes)) {
        g_auto(State) journal = state_read(shelf->directory, SHELF_BEFORE, NULL);
        bool is_live = shelf_is_live(shelf, false);
        if (!is_live)
            snapshot_write(shelf, journal.modified + LAST_WRITES);
        if (!state_parse_file(shelf->directory, SHELF_AFTER, on_after, changes))
            seal_take(shelf, is_live ? 0 : journal.modified + LAST_WRITES, on_after, changes);
    }
    g_ptr_array_sort(changes->all, by_path);
    follow_inodes(changes);

    for (guint i = 0; i < changes->all->len; i++) {
        Change *change = changes->all->pdata[i];
        guint64 blob = change->before.blob;
        change->is_saved = blob && faccessat(shelf->directory, shelf_blob_name(blob).text, F_OK, 0) == 0;
        change->is_lost =
            blob && !change->is_saved && (!change->moved_to || g_hash_table_contains(lost, GSIZE_TO_POINTER(blob)));
    }
    for (guint i = 0; i < changes->all->len; i++) {
        Change *change = changes->all->pdata[i];
        g_auto(State) now = {0};
        change->differs = !state_equal(&change->before, &change->after);
        /* A run can put a file's times back, so equal ones prove nothing about content. */
        if (!change->differs && S_ISREG(change->before.mode)) {
            now = reach_state(changes->reach, change->path, NULL);
            change->differs = state_equal(&now, &change->after) ? !changes_is_as_before(changes, change, &now)
                                                                : change->moved_to != change;
        }
    }
    return changes;
}

void changes_free(Changes *changes) {
    reach_free(changes->reach);
    g_hash_table_unref(changes->by_path);
    g_ptr_array_unref(changes->all);
    g_free(changes);
}

int changes_open_before(const Changes *changes, const Change *change) {
    if (change->is_saved)
        return reach_open(changes->shelf->directory, shelf_blob_name(change->before.blob).text);
    if (change->is_lost || !change->moved_to)
        return -1;
    const char *path = change->moved_to->path;
    g_auto(State) now = reach_state(changes->reach, path, NULL);
    return state_equal(&now, &change->moved_to->after)
               ? reach_open(reach_parent(changes->reach, path, false), reach_name(path))
               : -1;
}

static bool same_content(int one, int other) {
    char a[16384], b[sizeof a];
    for (ssize_t size;
         (size = read(one, a, sizeof a)) >= 0 && read(other, b, sizeof b) == size && memcmp(a, b, size) == 0;)
        if (size == 0)
            return true;
    return false;
}

bool changes_is_as_before(const Changes *changes, const Change *change, const State *now) {
    if (!state_equal(&change->before, now))
        return false;
    if (!S_ISREG(now->mode) || (now->identity == change->before.identity && !change->is_saved && !change->is_lost))
        return true;
    AUTO_FD int before = changes_open_before(changes, change);
    AUTO_FD int present = reach_open(reach_parent(changes->reach, change->path, false), reach_name(change->path));
    return same_content(before, present);
}

size_t changes_git_dir(const char *path) {
    const char *git = strstr(path, "/.git/");
    return git ? git - path + strlen("/.git") : g_str_has_suffix(path, "/.git") ? strlen(path) : 0;
}
