#include "broker/call/version.h"

#include "base/disk.h"
#include "base/tree.h"

#include <fcntl.h>
#include <string.h>
#include <sys/stat.h>

void version_clear(Version *version) {
    g_clear_pointer(&version->content, g_bytes_unref);
}

Version version_copy(const Version *version) {
    return (Version){version->content ? g_bytes_ref(version->content) : NULL, version->mode};
}

Version version_of_fd(int fd) {
    struct stat st;
    if (fstat(fd, &st) < 0)
        return (Version){0};
    if (S_ISREG(st.st_mode))
        return (Version){tree_read_file(AT_FDCWD, path_of_fd(fd).text, 0, MAX_VERSION_SIZE), st.st_mode};

    char text[PATH_MAX];
    if (!S_ISLNK(st.st_mode) || path_read_link(fd, "", text) < 0)
        return (Version){0};
    return (Version){g_bytes_new(text, strlen(text) + 1), st.st_mode};
}

Version version_of_entry(int directory, const char *name) {
    AUTO_FD int pin = openat(directory, name, O_PATH | O_NOFOLLOW | O_CLOEXEC);
    if (pin < 0)
        return (Version){0};
    return version_of_fd(pin);
}

int version_write(const Version *version, int fd) {
    size_t size;
    const char *bytes = g_bytes_get_data(version->content, &size);

    for (size_t done = 0; done < size;) {
        ssize_t written = pwrite(fd, bytes + done, size - done, (off_t)done);
        if (written < 0)
            return -errno;
        done += written;
    }
    return negative_errno(ftruncate(fd, (off_t)size));
}

int version_create(const Version *version, int directory, const char *name) {
    if (S_ISLNK(version->mode))
        return negative_errno(symlinkat(g_bytes_get_data(version->content, NULL), directory, name));

    AUTO_FD int fd = openat(directory, name, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, S_IRUSR | S_IWUSR);
    if (fd < 0)
        return -errno;

    int r = version_write(version, fd);
    if (r == 0)
        r = negative_errno(fchmod(fd, version->mode & ACCESSPERMS));
    if (r < 0)
        unlinkat(directory, name, 0);
    return r;
}

void proposal_clear(Proposal *proposal) {
    g_clear_pointer(&proposal->path, g_free);
    version_clear(&proposal->before);
    version_clear(&proposal->after);
}
