#include "undo/saver.h"

#include "undo/bulk.h"

#include <sys/statvfs.h>

enum {
    COPIES_PER_LIMIT = 4,      /* one copy may take no more than this part of the limit */
    SMALL_FILE_SIZE = 1 << 16, /* nearly all source files are smaller */
    LARGE_FILE_SIZE = 1 << 20, /* from this size on, the disk's free space matters */
    FULL_DISK_ROOM = 2 << 20,  /* a disk with less is full */
};

/* How much of the limit may be used up with this file. So there is always room left for smaller and dearer ones. */
static guint64 share_of_limit(const Saver *saver, const Doomed *file) {
    if (saver->purpose != SAVING_FOR_RUN)
        return saver->limit;
    if (bulk_is_generated(file->path, saver->run->project))
        return saver->limit / 4 * 3;
    if (file->state->size > SMALL_FILE_SIZE)
        return saver->limit / 8 * 7;

    return saver->limit;
}

static bool spend(Saver *saver, const Doomed *file, guint64 cost) {
    if (atomic_fetch_add(&saver->used, cost) + cost <= share_of_limit(saver, file))
        return true;

    saver->used -= cost;
    return false;
}

static guint64 free_space(const Saver *saver) {
    struct statvfs disk;
    if (fstatvfs(saver->run->folder, &disk) < 0)
        return 0;

    return disk.f_bavail * disk.f_frsize;
}

static int save_by_link(Saver *saver, const Doomed *file, int fd, guint64 size, Blob *blob) {
    /* Whoever deletes a large file on a full disk does so for the room. */
    bool may_let_go = saver->purpose != SAVING_FOR_UNDO && size >= LARGE_FILE_SIZE;
    if (may_let_go && free_space(saver) < FULL_DISK_ROOM)
        return -ENOSPC;

    guint64 cost = saver->purpose == SAVING_FOR_RUN ? size : 0;
    if (cost > 0 && !spend(saver, file, cost))
        return -EFBIG;

    int r = blob_link(saver->run->folder, file->directory, file->name, file->state, blob);
    if (r < 0) {
        saver->used -= cost;
        return r;
    }

    /* Reading everything would make deleting slow, so other files are checked by their size and time. */
    if (file->state->size <= SMALL_FILE_SIZE && !bulk_is_generated(file->path, saver->run->project))
        blob_take_digest(blob, fd);
    return 0;
}

static int save_by_copy(Saver *saver, const Doomed *file, int fd, guint64 size, Blob *blob) {
    if (blob_find_copy(saver->run->folder, fd, blob))
        return 0;
    if (size > saver->limit / COPIES_PER_LIMIT)
        return -EFBIG;

    /* A large copy has to leave as much free as it takes, so that saving does not fill the disk for the run. */
    if (size >= LARGE_FILE_SIZE && free_space(saver) <= 2 * size)
        return -ENOSPC;
    if (!spend(saver, file, size))
        return -EFBIG;

    int r = blob_copy(saver->run->folder, fd, blob);
    if (r <= 0)
        saver->used -= size;
    return MIN(r, 0);
}

int saver_save(Saver *saver, const Doomed *file, Blob *blob) {
    AUTO_FD int fd = file_content_open(file->directory, file->name);
    if (fd < 0)
        return fd;

    struct stat st;
    if (fstat(fd, &st) < 0)
        return negative_errno(-1);
    guint64 size = MIN(st.st_size, st.st_blocks * S_BLKSIZE);

    /* Through another name or a descriptor, a linked file could still be changed. */
    if (file->loses_last_name && file_content_writers(fd) != WRITERS_SOME) {
        int r = save_by_link(saver, file, fd, size, blob);
        if (r == 0 || r == -EFBIG || r == -ENOSPC)
            return r;
    }
    return save_by_copy(saver, file, fd, size, blob);
}
