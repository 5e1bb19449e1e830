#include "broker/call/long_path.h"

#include "base/disk.h"
#include "broker/kernel/locks.h"

#include <dirent.h>
#include <fcntl.h>
#include <string.h>

enum { MAX_LENGTH = 64 << 10, MAX_REMEMBERED = 64 };

/* The latest first. The tables' lock guards it. */
static GQueue remembered = G_QUEUE_INIT;

static bool is_entry_of(DIR *parent, const struct dirent *entry, const struct stat *child) {
    if (entry->d_type != DT_DIR && entry->d_type != DT_UNKNOWN)
        return false;

    /* The entry's own inode number is not the directory's at a mount point, or on overlayfs. */
    struct stat st;
    if (fstatat(dirfd(parent), entry->d_name, &st, AT_SYMLINK_NOFOLLOW) < 0)
        return false;
    return st.st_dev == child->st_dev && st.st_ino == child->st_ino;
}

/* Moves `*at` to its parent, and puts the name that it has there in front of `tail`. */
static bool climb(int *at, GString *tail) {
    struct stat child;
    if (fstat(*at, &child) < 0)
        return false;

    int parent = openat(*at, "..", O_PATH | O_CLOEXEC);
    fd_clear(at);
    *at = parent;

    DIR *entries = parent < 0 ? NULL : opendir(path_of_fd(parent).text);
    if (!entries)
        return false;

    const struct dirent *entry = readdir(entries);
    while (entry && !is_entry_of(entries, entry, &child))
        entry = readdir(entries);

    bool is_found = entry != NULL;
    if (is_found) {
        g_string_prepend(tail, entry->d_name);
        g_string_prepend_c(tail, '/');
    }

    closedir(entries);
    return is_found;
}

int long_path_of_directory(int directory, char **path) {
    AUTO_FD int at = fcntl(directory, F_DUPFD_CLOEXEC, 0);
    if (at < 0)
        return -errno;

    g_autoptr(GString) tail = g_string_new("");
    char head[PATH_MAX];
    int r = -ENAMETOOLONG;
    while (r == -ENAMETOOLONG && tail->len < MAX_LENGTH && climb(&at, tail))
        r = path_read_link(AT_FDCWD, path_of_fd(at).text, head);
    if (r < 0)
        return r;

    *path = g_strconcat(head, tail->str, NULL);
    return 0;
}

void long_path_remember(const char *path) {
    if (strlen(path) < PATH_MAX)
        return;

    HOLD_LOCK(&tables_lock);
    g_queue_push_head(&remembered, g_strdup(path));
    if (remembered.length > MAX_REMEMBERED)
        g_free(g_queue_pop_tail(&remembered));
}

static GStrv copy_remembered(void) {
    g_autoptr(GStrvBuilder) paths = g_strv_builder_new();
    HOLD_LOCK(&tables_lock);
    for (const GList *link = remembered.head; link; link = link->next)
        g_strv_builder_add(paths, link->data);
    return g_strv_builder_end(paths);
}

/* The kernel takes such a path only in pieces. */
static bool leads_to(const char *path, const struct stat *file) {
    g_auto(GStrv) names = g_strsplit(path + 1, "/", -1);
    AUTO_FD int at = open("/", O_PATH | O_CLOEXEC);
    for (char **name = names; *name && at >= 0; name++) {
        int next = openat(at, *name, O_PATH | O_NOFOLLOW | O_CLOEXEC);
        fd_clear(&at);
        at = next;
    }

    struct stat st;
    if (at < 0 || fstat(at, &st) < 0)
        return false;
    return st.st_dev == file->st_dev && st.st_ino == file->st_ino;
}

char *long_path_recall(const struct stat *file) {
    g_auto(GStrv) paths = copy_remembered();
    for (char **path = paths; *path; path++)
        if (leads_to(*path, file))
            return g_strdup(*path);
    return NULL;
}
