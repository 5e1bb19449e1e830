/* Makes /proc a folder that cannot be listed, as some containers do. */
#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <string.h>

DIR *opendir(const char *name) {
    if (strcmp(name, "/proc") == 0) {
        errno = EACCES;
        return NULL;
    }

    int fd = open(name, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    return fd < 0 ? NULL : fdopendir(fd);
}
