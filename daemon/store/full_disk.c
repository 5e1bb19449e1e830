#include "daemon/store/full_disk.h"

#include <fcntl.h>
#include <sqlite3.h>
#include <stdio.h>
#include <sys/stat.h>
#include <syslog.h>

#define SPARE_NAME "spare-inode"

/* It is more than SQLite's index takes. */
enum { ROOM_NEEDED = 64 * 1024 };

static char *spare_path(const char *database) {
    g_autofree char *folder = g_path_get_dirname(database);
    return g_build_filename(folder, SPARE_NAME, NULL);
}

void full_disk_prepare(const char *database) {
    g_autofree char *spare = spare_path(database);
    mknod(spare, S_IFREG | 0600, 0);
}

/* Only an attempt tells of a quota. */
static bool is_full(const char *database) {
    g_autofree char *path = g_strconcat(database, "-probe", NULL);
    AUTO_FD int fd = open(path, O_WRONLY | O_CREAT | O_CLOEXEC, 0600);
    int cause = fd < 0 ? errno : posix_fallocate(fd, 0, ROOM_NEEDED);
    unlink(path);
    return cause == ENOSPC || cause == EDQUOT;
}

bool full_disk_make_do(const char *database) {
    sqlite3_vfs *without_index_file = sqlite3_vfs_find("unix-excl");
    if (!without_index_file || !is_full(database))
        return false;

    /* A log that is there holds changes, and must stay. */
    g_autofree char *spare = spare_path(database);
    g_autofree char *log = g_strconcat(database, "-wal", NULL);
    renameat2(AT_FDCWD, spare, AT_FDCWD, log, RENAME_NOREPLACE);

    syslog(LOG_WARNING, "the disk that holds %s is full", database);
    return sqlite3_vfs_register(without_index_file, true) == SQLITE_OK;
}
