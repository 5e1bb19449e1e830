/* Makes every file system look like one that keeps no birth times, such as ext4 with 128-byte inodes. */
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

int statx(int dirfd, const char *path, int flags, unsigned mask, struct statx *buf) {
    int result = (int)syscall(SYS_statx, dirfd, path, flags, mask, buf);
    if (result == 0) {
        buf->stx_mask &= ~STATX_BTIME;
        buf->stx_btime = (struct statx_timestamp){0};
    }
    return result;
}
