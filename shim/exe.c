/* A program that was started beyond the floor finds its own path in /proc/self/exe, as mark.h describes. */
#include "shim/shim.h"
#include "shim/system_call.h"

#include <fcntl.h>
#include <limits.h>
#include <stdlib.h>
#include <unistd.h>

/* Puts the program's path in `program` if `path` is an exe link that names an image. It leaves errno alone. */
static bool read_image_link(int dirfd, const char *path, char program[static IMAGE_LINK_SIZE]) {
    if (!ends_with(path, "/exe"))
        return false;

    char link[IMAGE_LINK_SIZE] = {0};
    SystemCall call = {.number = SYS_readlinkat, .args = {dirfd, (long)path, (long)link, sizeof link - 1}};
    return system_call(&call) > 0 && image_link_to_program(link, program);
}

/* The path is looked at only after the real call, since a bad pointer has to give EFAULT. */
static ssize_t put_right(ssize_t length, int dirfd, const char *path, char *text, size_t size) {
    char program[IMAGE_LINK_SIZE];
    if (length < 0 || !read_image_link(dirfd, path, program))
        return length;

    /* Some callers count on the rest of a zeroed buffer to end the string. */
    memset(text, 0, length);
    size_t fitting = strnlen(program, size);
    memcpy(text, program, fitting);
    return (ssize_t)fitting;
}

ssize_t readlink(const char *path, char *text, size_t size) {
    return put_right(NEXT(readlink)(path, text, size), AT_FDCWD, path, text, size);
}

ssize_t readlinkat(int dirfd, const char *path, char *text, size_t size) {
    return put_right(NEXT(readlinkat)(dirfd, path, text, size), dirfd, path, text, size);
}

/* Fortified programs call these, with the size of their buffer as the compiler saw it. */

ssize_t __readlink_chk(const char *path, char *text, size_t size, size_t room) {
    if (size > room)
        abort();
    return readlink(path, text, size);
}

ssize_t __readlinkat_chk(int dirfd, const char *path, char *text, size_t size, size_t room) {
    if (size > room)
        abort();
    return readlinkat(dirfd, path, text, size);
}

/* libc's realpath() reads links by itself. Its oldest version, which dlsym() may find, takes no NULL for `resolved`. */
char *realpath(const char *path, char *resolved) {
    char own[PATH_MAX];
    char *buffer = resolved ? resolved : own;
    char *result = NEXT(realpath)(path, buffer);

    char program[IMAGE_LINK_SIZE];
    if (!result && errno == ENOENT && read_image_link(AT_FDCWD, path, program))
        result = NEXT(realpath)(program, buffer);

    if (!result || resolved)
        return result;
    return strdup(result);
}

char *__realpath_chk(const char *path, char *resolved, size_t room) {
    if (room < PATH_MAX)
        abort();
    return realpath(path, resolved);
}

char *canonicalize_file_name(const char *path) {
    return realpath(path, NULL);
}
