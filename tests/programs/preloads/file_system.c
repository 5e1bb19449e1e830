/* Makes each folder that has a hello.txt seem to be on the file system whose magic number is in $FILE_SYSTEM. */
#include <dlfcn.h>
#include <stdlib.h>
#include <sys/vfs.h>
#include <unistd.h>

int fstatfs(int fildes, struct statfs *buf) {
    int (*next)(int, struct statfs *) = dlsym(RTLD_NEXT, "fstatfs");
    int result = next(fildes, buf);

    const char *magic = getenv("FILE_SYSTEM");
    if (result == 0 && magic && faccessat(fildes, "hello.txt", F_OK, 0) == 0)
        buf->f_type = strtol(magic, NULL, 0);
    return result;
}

int fstatfs64(int fildes, struct statfs64 *buf) {
    return fstatfs(fildes, (struct statfs *)buf);
}
