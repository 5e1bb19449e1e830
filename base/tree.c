#include "base/tree.h"
#include "base/lock.h"

#include <dirent.h>
#include <fcntl.h>
#include <sys/stat.h>

enum { MAX_DEPTH = 512, ENTRIES_SIZE = 16384 };

static bool remove_below(int directory, const char *name, int depth) {
    if (unlinkat(directory, name, AT_REMOVEDIR) == 0 || errno == ENOENT)
        return true;
    if (errno == ENOTDIR)
        return unlinkat(directory, name, 0) == 0;

    (void)!fchmodat(directory, name, S_IRWXU, AT_SYMLINK_NOFOLLOW); /* Go's module cache, for one, is read-only. */
    AUTO_FD int fd = depth < MAX_DEPTH ? openat(directory, name, O_RDONLY | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC) : -1;
    DIR *entries = fd < 0 ? NULL : fdopendir(fd);
    if (!entries)
        return false;
    fd_steal(&fd);
    for (const struct dirent *entry; (entry = readdir(entries));)
        if (!g_str_equal(entry->d_name, ".") && !g_str_equal(entry->d_name, "..") &&
            unlinkat(dirfd(entries), entry->d_name, 0) < 0)
            remove_below(dirfd(entries), entry->d_name, depth + 1);
    closedir(entries);
    return unlinkat(directory, name, AT_REMOVEDIR) == 0;
}

bool tree_remove(int directory, const char *name) {
    return remove_below(directory, name, 0);
}

typedef struct {
    TreeFunc visit;
    void *data;
    GString *path;
    bool insist;
} Walk;

static bool walk_entries(Walk *walk, int fd, int depth);

static bool walk_below(Walk *walk, int directory, const char *name, int depth) {
    AUTO_FD int fd = openat(directory, name, O_RDONLY | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC);
    struct stat st;
    if (fd >= 0 && (!walk->insist || (fstat(fd, &st) == 0 && (st.st_mode & S_IXUSR))))
        return walk_entries(walk, fd, depth);
    if (fstatat(directory, name, &st, AT_SYMLINK_NOFOLLOW) < 0 || !S_ISDIR(st.st_mode))
        return errno == ENOENT;
    if (st.st_uid != geteuid()) /* What another user keeps closed, a run cannot open either. */
        return faccessat(directory, name, X_OK, AT_EACCESS) < 0;
    if (!walk->insist || fchmodat(directory, name, st.st_mode | S_IRUSR | S_IXUSR, AT_SYMLINK_NOFOLLOW) < 0)
        return false;
    AUTO_FD int opened = openat(directory, name, O_RDONLY | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC);
    bool whole = opened >= 0 && walk_entries(walk, opened, depth);
    (void)!fchmodat(directory, name, st.st_mode & ALLPERMS, AT_SYMLINK_NOFOLLOW);
    return whole;
}

static bool walk_entries(Walk *walk, int fd, int depth) {
    struct stat st;
    g_autofree char *buffer = g_malloc(ENTRIES_SIZE);
    size_t length = walk->path->len;
    ssize_t size = -1;
    while (depth < MAX_DEPTH && (size = getdents64(fd, buffer, ENTRIES_SIZE)) > 0) {
        for (const struct dirent64 *entry = (void *)buffer; (char *)entry < buffer + size;
             entry = (void *)((char *)entry + entry->d_reclen)) {
            const char *child = entry->d_name;
            if (child[0] == '.' && (!child[1] || (child[1] == '.' && !child[2])))
                continue;
            unsigned type = entry->d_type;
            if (type == DT_UNKNOWN && fstatat(fd, child, &st, AT_SYMLINK_NOFOLLOW) == 0)
                type = IFTODT(st.st_mode);
            g_string_append(g_string_append_c(g_string_truncate(walk->path, length), '/'), child);
            TreeStep step = walk->visit(walk->path->str, child, type, walk->data);
            if (step == TREE_STOP || (step == TREE_ENTER && type == DT_DIR && !walk_below(walk, fd, child, depth + 1)))
                return false;
        }
    }
    return size == 0;
}

bool tree_walk(int directory, const char *name, bool insist, TreeFunc visit, void *data) {
    lock_assert_none_held();

    g_autoptr(GString) path = g_string_new("");
    return walk_below(&(Walk){visit, data, path, insist}, directory, name, 0);
}

GBytes *tree_read_file(int directory, const char *name, int flags, size_t limit) {
    AUTO_FD int fd = openat(directory, name, flags | O_RDONLY | O_NONBLOCK | O_NOCTTY | O_CLOEXEC);
    struct stat st;
    if (fd < 0 || fstat(fd, &st) < 0)
        return NULL;
    if (!S_ISREG(st.st_mode) || (size_t)st.st_size > limit) {
        errno = S_ISREG(st.st_mode) ? EFBIG : EINVAL;
        return NULL;
    }
    g_autofree char *text = g_malloc0(st.st_size + 1);
    ssize_t size = read(fd, text, st.st_size);
    return size < 0 ? NULL : g_bytes_new_take(g_steal_pointer(&text), size);
}
