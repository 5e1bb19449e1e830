#include "base/tree.h"

#include "base/lock.h"

#include <dirent.h>
#include <fcntl.h>
#include <string.h>
#include <sys/stat.h>

enum {
    MAX_DEPTH = 512, /* Each level holds a descriptor open. */
    ENTRIES_SIZE = 16384,
};

static int open_directory(int parent, const char *name) {
    return openat(parent, name, O_RDONLY | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC);
}

static bool is_dot_or_dot_dot(const char *name) {
    return strcmp(name, ".") == 0 || strcmp(name, "..") == 0;
}

static bool remove_at_depth(int parent, const char *name, int depth);

/* Goes on after a failure, to remove as much as it can. What is left makes the removal of the folder itself fail. */
static void remove_entries(int parent, const char *name, int depth) {
    AUTO_FD int fd = open_directory(parent, name);
    if (fd < 0)
        return;

    DIR *entries = fdopendir(fd);
    if (!entries)
        return;
    int directory = fd_steal(&fd);

    for (const struct dirent *entry = readdir(entries); entry; entry = readdir(entries)) {
        if (is_dot_or_dot_dot(entry->d_name))
            continue;
        if (unlinkat(directory, entry->d_name, 0) < 0)
            remove_at_depth(directory, entry->d_name, depth + 1);
    }
    closedir(entries);
}

static bool remove_at_depth(int parent, const char *name, int depth) {
    if (unlinkat(parent, name, AT_REMOVEDIR) == 0)
        return true;
    if (errno == ENOENT)
        return true;
    if (errno == ENOTDIR)
        return unlinkat(parent, name, 0) == 0;
    if (depth >= MAX_DEPTH)
        return false;

    /* A folder may be read-only, as those of Go's module cache are. */
    (void)!fchmodat(parent, name, S_IRWXU, AT_SYMLINK_NOFOLLOW);
    remove_entries(parent, name, depth);
    return unlinkat(parent, name, AT_REMOVEDIR) == 0;
}

bool tree_remove(int directory, const char *name) {
    return remove_at_depth(directory, name, 0);
}

typedef struct {
    TreeFunc visit;
    void *data;
    GString *path; /* of the entry that is being visited, from the top of the walk */
    bool insist;
} Walk;

static bool walk_directory(Walk *walk, int parent, const char *name, int depth);

/* Some file systems leave the type out of their listings. */
static unsigned entry_type(int directory, const struct dirent64 *entry) {
    if (entry->d_type != DT_UNKNOWN)
        return entry->d_type;

    struct stat st;
    if (fstatat(directory, entry->d_name, &st, AT_SYMLINK_NOFOLLOW) < 0)
        return DT_UNKNOWN;
    return IFTODT(st.st_mode);
}

static bool walk_entry(Walk *walk, int directory, const struct dirent64 *entry, int depth) {
    if (is_dot_or_dot_dot(entry->d_name))
        return true;

    g_string_append_c(walk->path, '/');
    g_string_append(walk->path, entry->d_name);

    unsigned type = entry_type(directory, entry);
    TreeStep step = walk->visit(walk->path->str, entry->d_name, type, walk->data);
    if (step == TREE_ENTER && type == DT_DIR)
        return walk_directory(walk, directory, entry->d_name, depth + 1);
    return step != TREE_STOP;
}

/* Uses getdents64() itself, since a walk delays the start of a run and fdopendir() adds system calls to each folder. */
static bool walk_entries(Walk *walk, int directory, int depth) {
    if (depth >= MAX_DEPTH)
        return false;

    g_autofree char *buffer = g_malloc(ENTRIES_SIZE);
    size_t path_length = walk->path->len;
    for (;;) {
        ssize_t size = getdents64(directory, buffer, ENTRIES_SIZE);
        if (size <= 0)
            return size == 0;

        ssize_t offset = 0;
        while (offset < size) {
            const struct dirent64 *entry = (const void *)(buffer + offset);
            g_string_truncate(walk->path, path_length);
            if (!walk_entry(walk, directory, entry, depth))
                return false;
            offset += entry->d_reclen;
        }
    }
}

/* Lets the owner into a folder for the time of the walk, and then gives it its `mode` back. */
static bool walk_closed_directory(Walk *walk, int parent, const char *name, mode_t mode, int depth) {
    if (fchmodat(parent, name, mode | S_IRUSR | S_IXUSR, AT_SYMLINK_NOFOLLOW) < 0)
        return false;

    bool is_whole = false;
    AUTO_FD int fd = open_directory(parent, name);
    if (fd >= 0)
        is_whole = walk_entries(walk, fd, depth);

    (void)!fchmodat(parent, name, mode & ALLPERMS, AT_SYMLINK_NOFOLLOW);
    return is_whole;
}

/* A folder that can be listed but not searched opens, and yet nothing in it can be reached. */
static bool owner_can_search(int directory) {
    struct stat st;
    if (fstat(directory, &st) < 0)
        return false;
    return (st.st_mode & S_IXUSR) != 0;
}

/* A folder that does not open counts as walked only if a run can find nothing in it either. */
static bool walk_directory(Walk *walk, int parent, const char *name, int depth) {
    AUTO_FD int fd = open_directory(parent, name);
    if (fd >= 0) {
        if (!walk->insist || owner_can_search(fd))
            return walk_entries(walk, fd, depth);
    }

    struct stat st;
    if (fstatat(parent, name, &st, AT_SYMLINK_NOFOLLOW) < 0)
        return errno == ENOENT;
    if (!S_ISDIR(st.st_mode))
        return false;

    /* What another user keeps closed, a run cannot open either. */
    if (st.st_uid != geteuid())
        return faccessat(parent, name, X_OK, AT_EACCESS) < 0;

    if (!walk->insist)
        return false;
    return walk_closed_directory(walk, parent, name, st.st_mode, depth);
}

bool tree_walk(int directory, const char *name, bool insist, TreeFunc visit, void *data) {
    lock_assert_none_held();

    g_autoptr(GString) path = g_string_new("");
    Walk walk = {.visit = visit, .data = data, .path = path, .insist = insist};
    return walk_directory(&walk, directory, name, 0);
}

GBytes *tree_read_file(int directory, const char *name, int flags, size_t limit) {
    AUTO_FD int fd = openat(directory, name, flags | O_RDONLY | O_NONBLOCK | O_NOCTTY | O_CLOEXEC);
    if (fd < 0)
        return NULL;

    struct stat st;
    if (fstat(fd, &st) < 0)
        return NULL;
    if (!S_ISREG(st.st_mode)) {
        errno = EINVAL;
        return NULL;
    }
    if ((size_t)st.st_size > limit) {
        errno = EFBIG;
        return NULL;
    }

    g_autofree char *text = g_malloc0(st.st_size + 1);
    ssize_t size = read(fd, text, st.st_size);
    if (size < 0)
        return NULL;
    return g_bytes_new_take(g_steal_pointer(&text), size);
}
