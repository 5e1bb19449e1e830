#include "undo/snapshot.h"

#include "base/tree.h"
#include "undo/reach.h"

#include <fcntl.h>
#include <stdio.h>

#define PRUNE_INTERVAL G_TIME_SPAN_MINUTE

typedef struct {
    Reach *reach;
    gint64 cutoff;
    void (*func)(const char *path, State *state, void *data);
    void *data;
    const char *top; /* of the walk */
} Taking;

/* Returns whether it is a directory. */
static bool take(const Taking *taking, const char *path) {
    gint64 changed = 0;
    State state = reach_state(taking->reach, path, &changed);
    bool is_directory = S_ISDIR(state.mode);
    if (taking->cutoff && changed > taking->cutoff && !is_directory)
        state.mode = STATE_UNKNOWN;
    taking->func(path, &state, taking->data);
    return is_directory;
}

static TreeStep take_below(const char *relative, const char *name G_GNUC_UNUSED, unsigned type G_GNUC_UNUSED,
                           void *data) {
    const Taking *taking = data;
    g_autofree char *path = g_strconcat(taking->top, relative, NULL);
    g_autofree char *inside = take(taking, path) ? g_strconcat(path, "/-", NULL) : NULL;
    if (inside)
        reach_parent(taking->reach, inside, false); /* That opens it for the walk. */
    return TREE_ENTER;
}

/* Nothing was recorded below a directory that the run made, so all of that is looked at. */
static void take_recorded(const char *path, State *before, void *data) {
    Taking *taking = data;
    if (path[0] && take(taking, path) && !S_ISDIR(before->mode)) {
        g_autofree char *inside = g_strconcat(path, "/-", NULL);
        taking->top = path;
        tree_walk(reach_parent(taking->reach, inside, false), ".", false, take_below, taking);
    }
    state_clear(before);
}

void seal_take(const Shelf *shelf, gint64 cutoff, void (*func)(const char *path, State *state, void *data),
               void *data) {
    g_autoptr(Reach) reach = reach_new();
    state_parse_file(shelf->directory, SHELF_BEFORE, take_recorded, &(Taking){reach, cutoff, func, data, NULL});
}

static void print_record(const char *path, State *state, void *file) {
    g_autoptr(GString) record = g_string_new("");
    state_format(record, path, state);
    fwrite(record->str, 1, record->len, file);
    state_clear(state);
}

void snapshot_write(const Shelf *shelf, gint64 cutoff) {
    g_autofree char *partial = g_strdup_printf(SHELF_AFTER "-%08x", g_random_int());
    if (faccessat(shelf->directory, SHELF_AFTER, F_OK, 0) == 0)
        return;
    AUTO_FD int fd = openat(shelf->directory, partial, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0600);
    FILE *file = fd < 0 ? NULL : fdopen(fd, "w");
    if (!file)
        return;
    fd_steal(&fd);
    seal_take(shelf, cutoff, print_record, file);
    bool failed = ferror(file);
    if (fclose(file) == 0 && !failed)
        (void)!linkat(shelf->directory, partial, shelf->directory, SHELF_AFTER, 0);
    unlinkat(shelf->directory, partial, 0);
}

static void tend(gpointer data, gpointer unused G_GNUC_UNUSED) {
    static gint64 next_prune;
    static GMutex pruning;
    g_autoptr(Shelf) shelf = data;
    shelf_is_live(shelf, true);
    snapshot_write(shelf, 0);
    SCOPED_LOCK(&pruning);
    if (g_get_monotonic_time() >= next_prune) {
        shelf_prune();
        next_prune = g_get_monotonic_time() + PRUNE_INTERVAL;
    }
}

void snapshot_in_background(const char *id) {
    static GThreadPool *pool;
    Shelf *shelf = shelf_open(id, NULL);
    if (!shelf)
        return;
    pool = pool ?: g_thread_pool_new(tend, NULL, -1, FALSE, NULL);
    g_thread_pool_push(pool, shelf, NULL);
}
