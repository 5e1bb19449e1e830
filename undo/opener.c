#include "undo/opener.h"

#include "base/disk.h"
#include "undo/file_content.h"
#include "undo/git_index.h"

#include <fcntl.h>

struct Opener {
    /* The directory that was last opened. Paths mostly come in order, so the next is likely to be in it too. */
    char *path;
    int fd;
    bool is_writable;

    /* Maps a directory to its final mode. The deepest come first, since a parent's mode may shut them in. */
    GTree *final_modes;
};

static int compare_deepest_first(gconstpointer one, gconstpointer other, gpointer unused G_GNUC_UNUSED) {
    return strcmp(other, one);
}

Opener *opener_new(void) {
    Opener *opener = g_new0(Opener, 1);
    opener->fd = -1;
    opener->final_modes = g_tree_new_full(compare_deepest_first, NULL, g_free, NULL);
    return opener;
}

void opener_free(Opener *opener) {
    opener_apply_modes(opener);

    g_tree_unref(opener->final_modes);
    g_free(opener->path);
    g_free(opener);
}

/* The kernel takes no path of PATH_MAX bytes, so a longer one is followed in pieces. */
static int pin_directory(const char *path) {
    AUTO_FD int reached = -1;
    int base = AT_FDCWD;

    while (strnlen(path, PATH_MAX) == PATH_MAX) {
        const char *slash = memrchr(path + 1, '/', PATH_MAX - 1);
        if (!slash)
            return -ENAMETOOLONG;

        g_autofree char *piece = g_strndup(path, slash - path);
        int next = negative_errno(path_pin(base, piece, O_DIRECTORY, RESOLVE_NO_SYMLINKS));
        if (next < 0)
            return next;

        fd_clear(&reached);
        reached = next;
        base = next;
        path = slash + 1;
    }
    return negative_errno(path_pin(base, path, O_DIRECTORY, RESOLVE_NO_SYMLINKS));
}

static int chmod_pin(int pin, mode_t mode) {
    return chmod(path_of_fd(pin).text, mode & ALLPERMS);
}

static void defer_mode(Opener *opener, const char *path, mode_t mode) {
    g_tree_insert(opener->final_modes, g_strdup(path), GUINT_TO_POINTER(mode));
}

static gboolean apply_mode(gpointer path, gpointer mode, gpointer unused G_GNUC_UNUSED) {
    AUTO_FD int pin = pin_directory(path);
    if (pin >= 0)
        chmod_pin(pin, GPOINTER_TO_UINT(mode));
    return FALSE; /* Go on to the next. */
}

void opener_apply_modes(Opener *opener) {
    g_tree_foreach(opener->final_modes, apply_mode, NULL);
    g_tree_remove_all(opener->final_modes);

    /* The last directory may have lost its permissions again, so it has to be opened afresh. */
    fd_clear(&opener->fd);
}

/* If the directory lacks any of the `needed` permissions, its owner gets all until the end. */
static void ensure_permissions(Opener *opener, const char *path, int pin, mode_t needed) {
    struct stat st;
    if (pin < 0 || fstat(pin, &st) < 0)
        return;
    if ((st.st_mode & needed) == needed)
        return;
    if (chmod_pin(pin, st.st_mode | S_IRWXU) < 0)
        return;

    if (!g_tree_lookup(opener->final_modes, path))
        defer_mode(opener, path, st.st_mode);
}

/* Makes the directory's ancestors searchable, from the top down, until it can be pinned. */
static int pin_through_ancestors(Opener *opener, const char *path) {
    for (const char *slash = strchr(path + 1, '/'); slash; slash = strchr(slash + 1, '/')) {
        g_autofree char *ancestor = g_strndup(path, slash - path);
        AUTO_FD int ancestor_pin = pin_directory(ancestor);
        ensure_permissions(opener, ancestor, ancestor_pin, S_IXUSR);

        int pin = pin_directory(path);
        if (pin != -EACCES)
            return pin;
    }
    return -EACCES;
}

int opener_directory(Opener *opener, const char *path) {
    if (opener->fd >= 0 && g_str_equal(path, opener->path))
        return opener->fd;

    fd_clear(&opener->fd);
    g_free(opener->path);
    opener->path = g_strdup(path);
    opener->is_writable = false;

    opener->fd = pin_directory(path);
    if (opener->fd == -EACCES)
        opener->fd = pin_through_ancestors(opener, path);

    ensure_permissions(opener, path, opener->fd, S_IRUSR | S_IXUSR);
    return opener->fd;
}

int opener_parent(Opener *opener, const char *path) {
    g_autofree char *parent = g_path_get_dirname(path);
    return opener_directory(opener, parent);
}

int opener_writable_parent(Opener *opener, const char *path) {
    int parent = opener_parent(opener, path);
    if (!opener->is_writable)
        ensure_permissions(opener, opener->path, parent, S_IRWXU);

    opener->is_writable = true;
    return parent;
}

State opener_state(Opener *opener, const char *path, gint64 *change_time) {
    State state = state_read(opener_parent(opener, path), name_in_parent(path), change_time);
    if (S_ISREG(state.mode))
        state.staged = git_index_staged(path, opener->fd, name_in_parent(path));
    if (!S_ISDIR(state.mode))
        return state;

    mode_t final_mode = GPOINTER_TO_UINT(g_tree_lookup(opener->final_modes, path));
    if (final_mode)
        state.mode = final_mode;
    return state;
}

int opener_open_file(Opener *opener, const char *path) {
    int parent = opener_parent(opener, path);
    if (parent < 0)
        return parent;

    return file_content_open(parent, name_in_parent(path));
}
