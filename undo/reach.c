#include "undo/reach.h"

#include "base/path.h"

#include <fcntl.h>
#include <linux/fs.h>
#include <sys/ioctl.h>
#include <sys/sendfile.h>

struct Reach {
    char *path; /* of the directory that was last reached */
    int fd;
    bool is_writable;
    GTree *modes; /* directory → its final mode, the deepest first */
};

static int deepest_first(gconstpointer one, gconstpointer other, gpointer unused G_GNUC_UNUSED) {
    return strcmp(other, one);
}

Reach *reach_new(void) {
    return g_memdup2(&(Reach){.fd = -1, .modes = g_tree_new_full(deepest_first, NULL, g_free, NULL)}, sizeof(Reach));
}

static int pin_directory(const char *path) {
    return path_pin(AT_FDCWD, path, O_DIRECTORY, RESOLVE_NO_SYMLINKS);
}

static int change_mode(int pin, mode_t mode) {
    return chmod(path_of_fd(pin).text, mode & ALLPERMS);
}

static gboolean apply_mode(gpointer path, gpointer mode, gpointer unused G_GNUC_UNUSED) {
    AUTO_FD int pin = pin_directory(path);
    if (pin >= 0)
        change_mode(pin, GPOINTER_TO_UINT(mode));
    return FALSE;
}

void reach_free(Reach *reach) {
    g_tree_foreach(reach->modes, apply_mode, NULL);
    g_tree_unref(reach->modes);
    fd_clear(&reach->fd);
    g_free(reach->path);
    g_free(reach);
}

void reach_set_mode(Reach *reach, const char *path, mode_t mode) {
    g_tree_insert(reach->modes, g_strdup(path), GUINT_TO_POINTER(mode));
}

static void open_up(Reach *reach, const char *path, int pin, mode_t needed) {
    struct stat st;
    if (fstat(pin, &st) == 0 && (st.st_mode & needed) != needed && change_mode(pin, st.st_mode | S_IRWXU) == 0 &&
        !g_tree_lookup(reach->modes, path))
        reach_set_mode(reach, path, st.st_mode);
}

static int pin_insisting(Reach *reach, char *path) {
    int pin = pin_directory(path);
    for (char *slash = path; pin < 0 && errno == EACCES && (slash = strchr(slash + 1, '/'));) {
        g_autofree char *ancestor = g_strndup(path, slash - path);
        AUTO_FD int above = pin_directory(ancestor);
        open_up(reach, ancestor, above, S_IXUSR);
        pin = pin_directory(path);
    }
    open_up(reach, path, pin, S_IXUSR | S_IRUSR);
    return pin;
}

int reach_parent(Reach *reach, const char *path, bool to_change) {
    g_autofree char *parent = g_path_get_dirname(path);
    if (reach->fd < 0 || !g_str_equal(parent, reach->path)) {
        fd_clear(&reach->fd);
        reach->fd = pin_insisting(reach, parent);
        reach->is_writable = false;
        g_free(reach->path);
        reach->path = g_steal_pointer(&parent);
    }
    if (to_change && !reach->is_writable)
        open_up(reach, reach->path, reach->fd, S_IRWXU);
    reach->is_writable = reach->is_writable || to_change;
    return reach->fd;
}

State reach_state(Reach *reach, const char *path, gint64 *changed) {
    State state = state_read(reach_parent(reach, path, false), reach_name(path), changed);
    if (S_ISDIR(state.mode))
        state.mode = GPOINTER_TO_UINT(g_tree_lookup(reach->modes, path)) ?: state.mode;
    return state;
}

int reach_open(int directory, const char *name) {
    AUTO_FD int pin =
        name[0] ? openat(directory, name, O_PATH | O_NOFOLLOW | O_CLOEXEC) : fcntl(directory, F_DUPFD_CLOEXEC, 0);
    struct stat st;
    if (pin < 0 || fstat(pin, &st) < 0 || !S_ISREG(st.st_mode))
        return -1;
    FdPath path = path_of_fd(pin);
    int fd = open(path.text, O_RDONLY | O_CLOEXEC);
    if (fd < 0 && errno == EACCES && change_mode(pin, st.st_mode | S_IRUSR) == 0) {
        fd = open(path.text, O_RDONLY | O_CLOEXEC);
        change_mode(pin, st.st_mode);
    }
    return fd;
}

bool reach_copy(int from, int to) {
    ssize_t copied = ioctl(to, FICLONE, from) < 0;
    for (off_t offset = 0; copied > 0;)
        copied = sendfile(to, from, &offset, G_MAXINT);
    return copied == 0;
}
