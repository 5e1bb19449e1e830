/* Makes askfirstd take every file for one on NFS. */
#include <errno.h>
#include <linux/magic.h>
#include <string.h>
#include <sys/statfs.h>
#include <sys/syscall.h>
#include <unistd.h>

int statfs(const char *file, struct statfs *buf) {
    int result = (int)syscall(SYS_statfs, file, buf);
    if (result == 0 && strcmp(program_invocation_short_name, "askfirstd") == 0)
        buf->f_type = NFS_SUPER_MAGIC;
    return result;
}

/* The two structures are the same on 64-bit machines. */
int statfs64(const char *file, struct statfs64 *buf) {
    return statfs(file, (struct statfs *)buf);
}
