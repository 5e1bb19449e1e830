#include "undo/file_content.h"

#include "base/disk.h"
#include "base/lock.h"

#include <fcntl.h>
#include <linux/fs.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/sendfile.h>
#include <sys/stat.h>

enum { COMPARED_AT_ONCE = 16384 };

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
    /* The type is checked on a pin, since opening a FIFO or a device could block or have effects. */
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

int file_content_copy(int from, int to) {
    lock_assert_none_held();

    if (ioctl(to, FICLONE, from) == 0)
        return 0;

    off_t offset = 0;
    while (true) {
        ssize_t copied = sendfile(to, from, &offset, G_MAXINT);
        if (copied <= 0)
            return negative_errno(copied);
    }
}

bool file_content_equal(int one, int other) {
    char one_part[COMPARED_AT_ONCE];
    char other_part[COMPARED_AT_ONCE];

    while (true) {
        ssize_t size = read(one, one_part, sizeof one_part);
        ssize_t other_size = read(other, other_part, sizeof other_part);
        if (size < 0 || size != other_size)
            return false;
        if (size == 0)
            return true;
        if (memcmp(one_part, other_part, size) != 0)
            return false;
    }
}
