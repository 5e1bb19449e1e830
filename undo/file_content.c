#include "undo/file_content.h"

#include "base/disk.h"
#include "base/lock.h"

#include <fcntl.h>
#include <linux/fs.h>
#include <signal.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/sendfile.h>
#include <sys/stat.h>
#include <sys/syscall.h>

/* Digests are stored, so the size of a block is part of the format. */
enum { BLOCK_BYTES = 16384 };

static int pin_file(int directory, const char *name) {
    if (!name[0])
        return negative_errno(fcntl(directory, F_DUPFD_CLOEXEC, 0));

    return negative_errno(openat(directory, name, O_PATH | O_NOFOLLOW | O_CLOEXEC));
}

/* Makes the file readable for just as long as it takes to open it. */
static int open_unreadable(const char *path, mode_t mode) {
    if (chmod(path, mode | S_IRUSR) < 0)
        return negative_errno(-1);

    int fd = negative_errno(open(path, O_RDONLY | O_CLOEXEC));
    chmod(path, mode);
    return fd;
}

int file_content_open(int directory, const char *name) {
    /* Opening a FIFO or a device could block or have effects. A new kernel can refuse those itself. */
    struct open_how how = {.flags = O_RDONLY | O_NOFOLLOW | O_CLOEXEC | OPENAT2_REGULAR};
    int direct = name[0] ? (int)syscall(SYS_openat2, directory, name, &how, sizeof how) : -1;
    if (direct >= 0)
        return direct;

    AUTO_FD int pin = pin_file(directory, name);
    if (pin < 0)
        return pin;

    struct stat st;
    if (fstat(pin, &st) < 0)
        return negative_errno(-1);
    if (!S_ISREG(st.st_mode))
        return -EINVAL;

    FdPath path = path_of_fd(pin);
    int fd = negative_errno(open(path.text, O_RDONLY | O_CLOEXEC));
    if (fd == -EACCES)
        return open_unreadable(path.text, st.st_mode & ALLPERMS);
    return fd;
}

bool file_content_is_leased(int pin) {
    AUTO_FD int fd = negative_errno(open(path_of_fd(pin).text, O_RDONLY | O_NONBLOCK | O_CLOEXEC));
    return fd == -EWOULDBLOCK;
}

static int copy_range(int from, int to, off_t offset, off_t end) {
    if (lseek(to, offset, SEEK_SET) < 0)
        return negative_errno(-1);

    while (offset < end) {
        ssize_t copied = sendfile(to, from, &offset, MIN(end - offset, G_MAXINT));
        if (copied <= 0)
            return negative_errno(copied);
    }
    return 0;
}

/* Where the next data starts, or `size` if only a hole is left. */
static off_t find_data(int file, off_t offset, off_t size) {
    off_t data = lseek(file, offset, SEEK_DATA);
    if (data >= 0)
        return data;

    return errno == ENXIO ? size : offset;
}

int file_content_copy(int from, int to) {
    lock_assert_none_held();

    if (ioctl(to, FICLONE, from) == 0)
        return 0;

    struct stat st;
    if (fstat(from, &st) < 0)
        return negative_errno(-1);
    if (st.st_blocks * S_BLKSIZE >= st.st_size)
        return copy_range(from, to, 0, st.st_size);

    off_t start = find_data(from, 0, st.st_size);
    while (start < st.st_size) {
        off_t end = lseek(from, start, SEEK_HOLE);
        if (end <= start)
            end = st.st_size;

        int r = copy_range(from, to, start, end);
        if (r < 0)
            return r;
        start = find_data(from, end, st.st_size);
    }
    return negative_errno(ftruncate(to, st.st_size));
}

bool file_content_equal(int one, int other) {
    char one_part[BLOCK_BYTES];
    char other_part[BLOCK_BYTES];

    struct stat one_st;
    struct stat other_st;
    if (fstat(one, &one_st) < 0 || fstat(other, &other_st) < 0)
        return false;
    if (one_st.st_size != other_st.st_size)
        return false;

    off_t offset = 0;
    while (offset < one_st.st_size) {
        ssize_t size = pread(one, one_part, sizeof one_part, offset);
        if (size <= 0 || pread(other, other_part, size, offset) != size)
            return false;
        if (memcmp(one_part, other_part, size) != 0)
            return false;

        offset += size;
        offset = MIN(find_data(one, offset, one_st.st_size), find_data(other, offset, one_st.st_size));
    }
    return true;
}

static void digest_number(GChecksum *checksum, guint64 number) {
    guint64 stored = GUINT64_TO_LE(number);
    g_checksum_update(checksum, (const guchar *)&stored, sizeof stored);
}

/* What is hashed is the size, and then each block that is not all zeros, after its offset. */
static int digest_with(int file, GChecksumType type, Digest *digest) {
    static const guchar zeros[BLOCK_BYTES];
    guchar block[BLOCK_BYTES];

    struct stat st;
    if (fstat(file, &st) < 0)
        return negative_errno(-1);

    g_autoptr(GChecksum) checksum = g_checksum_new(type);
    digest_number(checksum, st.st_size);

    off_t offset = 0;
    while (offset < st.st_size) {
        ssize_t size = pread(file, block, sizeof block, offset);
        if (size < 0)
            return negative_errno(size);

        off_t next = offset + BLOCK_BYTES;
        if (memcmp(block, zeros, size) == 0) {
            off_t data = find_data(file, next, st.st_size);
            offset = MAX(next, data - data % BLOCK_BYTES);
            continue;
        }

        digest_number(checksum, offset);
        g_checksum_update(checksum, block, size);
        offset = next;
    }

    g_strlcpy(digest->text, g_checksum_get_string(checksum), sizeof digest->text);
    return 0;
}

int file_content_digest(int file, Digest *digest) {
    return digest_with(file, G_CHECKSUM_SHA256, digest);
}

int file_content_quick_digest(int file, Digest *digest) {
    return digest_with(file, G_CHECKSUM_MD5, digest);
}

/* The kernel refuses a read lease on a file that can be written. A broken lease sends SIGURG, which is ignored. */
WriterPresence file_content_writers(int file) {
    if (file < 0 || fcntl(file, F_SETSIG, SIGURG) < 0)
        return WRITERS_UNKNOWN;
    if (fcntl(file, F_SETLEASE, F_RDLCK) < 0)
        return errno == EAGAIN ? WRITERS_SOME : WRITERS_UNKNOWN;

    fcntl(file, F_SETLEASE, F_UNLCK);
    return WRITERS_NONE;
}
