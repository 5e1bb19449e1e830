#include "policy/tree.h"

#include <dirent.h>
#include <fcntl.h>
#include <sys/stat.h>

enum { MAX_DEPTH = 512 };

static bool remove_below(int directory, const char *name, int depth) {
    if (unlinkat(directory, name, AT_REMOVEDIR) == 0 || errno == ENOENT)
        return true;
    if (errno == ENOTDIR)
        return unlinkat(directory, name, 0) == 0;

    fchmodat(directory, name, S_IRWXU, AT_SYMLINK_NOFOLLOW); /* Go's module cache, for one, is read-only. */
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
