/* Makes each folder that has a hello.txt seem to be on the file system whose magic number is in $FILE_SYSTEM. */
#include <dlfcn.h>
#include <stdlib.h>
#include <sys/vfs.h>
#include <unistd.h>

int fstatfs(int fd, struct statfs *fs) {
    int (*next)(int, struct statfs *) = dlsym(RTLD_NEXT, "fstatfs");
    int result = next(fd, fs);

    const char *magic = getenv("FILE_SYSTEM");
    if (result == 0 && magic && faccessat(fd, "hello.txt", F_OK, 0) == 0)
        fs->f_type = strtol(magic, NULL, 0);
    return result;
}

int fstatfs64(int fd, struct statfs64 *fs) {
    return fstatfs(fd, (struct statfs *)fs);
}
