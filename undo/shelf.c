#include "undo/shelf.h"

#include "base/places.h"
#include "base/tree.h"
#include "policy/config/identity.h"
#include "undo/limit.h"

#include <fcntl.h>
#include <stdio.h>
#include <string.h>
#include <sys/file.h>

enum { FORMAT = 1, KEPT_DAYS = 14, KEPT_RUNS = 500, RUNS_OF_ROOM = 4, MAX_LABEL = 65536 };

#define LABEL "run"
#define LABEL_TYPE "(usayxs)"

void shelf_free(Shelf *shelf) {
    fd_clear(&shelf->directory);
    g_free(shelf->id);
    g_free(shelf->agent);
    g_free(shelf->project);
    g_free(shelf->undoes);
    g_free(shelf);
}

static char *store_path(const char *id) {
    g_autofree char *state = places_state_dir();
    return g_build_filename(state, "undo", id, NULL);
}

int shelf_create(Shelf *shelf) {
    g_autofree char *path = store_path(shelf->id);
    if (g_mkdir_with_parents(path, 0700) < 0 || chmod(path, 0700) < 0 ||
        (shelf->directory = open(path, O_RDONLY | O_DIRECTORY | O_CLOEXEC)) < 0)
        return -1;
    AUTO_FD int journal =
        openat(shelf->directory, SHELF_BEFORE, O_WRONLY | O_APPEND | O_CREAT | O_EXCL | O_CLOEXEC, 0600);
    if (journal < 0 || flock(journal, LOCK_EX) < 0)
        return -1;

    g_autoptr(GVariant) label = g_variant_ref_sink(
        g_variant_new("(us^ayxs)", FORMAT, shelf->agent, shelf->project ?: "", shelf->started, shelf->undoes ?: ""));
    g_autofree char *text = g_variant_print(label, FALSE);
    AUTO_FD int file = openat(shelf->directory, LABEL, O_WRONLY | O_CREAT | O_CLOEXEC, 0600);
    /* The thread has the umask of whichever caller it served last. */
    return dprintf(file, "%s\n", text) > 0 && fchmod(file, 0600) == 0 && fchmod(journal, 0600) == 0 ? fd_steal(&journal)
                                                                                                    : -1;
}

Shelf *shelf_open(const char *id, GError **error) {
    g_autofree char *path = id_is_valid(id) ? store_path(id) : NULL;
    g_autoptr(Shelf) shelf = g_new0(Shelf, 1);
    shelf->directory = path ? open(path, O_RDONLY | O_DIRECTORY | O_CLOEXEC) : -1;
    g_autoptr(GBytes) text = tree_read_file(shelf->directory, LABEL, 0, MAX_LABEL);
    if (text && !g_bytes_get_size(text)) {
        (void)fail(error, "run %s could not save or list its changes, since the disk was full", id);
        return NULL;
    }
    if (!text) {
        (void)fail(error,
                   "run '%s' has no saved changes: it made none, they are older than %d days, or that is no run's ID",
                   id, KEPT_DAYS);
        return NULL;
    }
    g_autoptr(GVariant) label =
        g_variant_parse(G_VARIANT_TYPE(LABEL_TYPE), g_bytes_get_data(text, NULL), NULL, NULL, NULL);
    guint32 format = 0;
    if (label)
        g_variant_get(label, "(us^ayxs)", &format, &shelf->agent, &shelf->project, &shelf->started, &shelf->undoes);
    if (format != FORMAT) {
        (void)fail(error, "%s is damaged, or was written by a newer askfirst", path);
        return NULL;
    }
    if (!shelf->project[0])
        g_clear_pointer(&shelf->project, g_free);
    if (!shelf->undoes[0])
        g_clear_pointer(&shelf->undoes, g_free);
    shelf->id = g_strdup(id);
    return g_steal_pointer(&shelf);
}

static int latest_first(gconstpointer one, gconstpointer other) {
    gint64 a = (*(Shelf *const *)one)->started, b = (*(Shelf *const *)other)->started;
    return (a < b) - (a > b);
}

GPtrArray *shelf_list(void) {
    GPtrArray *all = g_ptr_array_new_with_free_func((GDestroyNotify)shelf_free);
    g_autofree char *store = store_path(NULL);
    g_autoptr(GDir) names = g_dir_open(store, 0, NULL);
    for (const char *id; names && (id = g_dir_read_name(names));) {
        Shelf *shelf = shelf_open(id, NULL);
        if (shelf)
            g_ptr_array_add(all, shelf);
    }
    g_ptr_array_sort(all, latest_first);
    return all;
}

char *shelf_find_blank(gint64 since) {
    g_autofree char *store = store_path(NULL);
    g_autoptr(GDir) names = g_dir_open(store, 0, NULL);
    for (const char *id; names && (id = g_dir_read_name(names));) {
        g_autofree char *path = g_build_filename(store, id, LABEL, NULL);
        struct stat st;
        if (stat(path, &st) == 0 && st.st_size == 0 &&
            st.st_mtim.tv_sec * G_USEC_PER_SEC + st.st_mtim.tv_nsec / 1000 > since)
            return g_strdup(id);
    }
    return NULL;
}

void shelf_remove(const Shelf *shelf) {
    g_autofree char *path = store_path(shelf->id);
    unlinkat(shelf->directory, SHELF_BEFORE, 0); /* What a crash leaves must not pass for whole. */
    tree_remove(AT_FDCWD, path);
}

bool shelf_is_live(const Shelf *shelf, bool wait) {
    AUTO_FD int journal = openat(shelf->directory, SHELF_BEFORE, O_RDONLY | O_CLOEXEC);
    return flock(journal, LOCK_SH | (wait ? 0 : LOCK_NB)) < 0 && errno == EWOULDBLOCK;
}

void shelf_mark_incomplete(int journal) {
    fchmod(journal, 0600 | S_ISVTX);
}

bool shelf_is_incomplete(const Shelf *shelf) {
    struct stat st;
    return fstatat(shelf->directory, SHELF_BEFORE, &st, 0) < 0 || (st.st_mode & S_ISVTX);
}

BlobName shelf_blob_name(guint64 blob) {
    BlobName name;
    snprintf(name.text, sizeof name.text, "%" G_GUINT64_FORMAT, blob);
    return name;
}

typedef struct {
    int directory;
    guint64 bytes;
} Weighing;

static TreeStep weigh(const char *relative G_GNUC_UNUSED, const char *name, unsigned type G_GNUC_UNUSED, void *data) {
    Weighing *weighing = data;
    struct stat st;
    if (fstatat(weighing->directory, name, &st, AT_SYMLINK_NOFOLLOW) == 0)
        weighing->bytes += st.st_blocks * S_BLKSIZE;
    return TREE_SKIP;
}

void shelf_prune(void) {
    g_autoptr(GPtrArray) all = shelf_list();
    guint64 total = 0;
    for (guint i = 0; i < all->len; i++) {
        const Shelf *shelf = all->pdata[i];
        Weighing weighing = {.directory = shelf->directory};
        tree_walk(shelf->directory, ".", false, weigh, &weighing);
        /* A run that was given a higher limit must not push the others out with it. */
        total += MIN(weighing.bytes, UNDO_DEFAULT_LIMIT);
        bool is_over = i >= KEPT_RUNS || total > RUNS_OF_ROOM * UNDO_DEFAULT_LIMIT;
        if ((is_over || shelf->started < g_get_real_time() - KEPT_DAYS * G_TIME_SPAN_DAY) &&
            !shelf_is_live(shelf, false))
            shelf_remove(shelf);
    }
}
