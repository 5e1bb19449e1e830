#include "undo/holders.h"

#include <fcntl.h>
#include <linux/kcmp.h>
#include <stdlib.h>
#include <string.h>
#include <sys/syscall.h>
#include <sys/sysmacros.h>

enum { MAX_ANCESTORS = 4096 };

typedef struct {
    const Holders *file;
    pid_t pid;
    int fd;
} Descriptor;

/* In /proc/PID/stat, the name is followed by a parenthesis, the state and the parent. */
static pid_t parent_of(pid_t pid) {
    g_autofree char *path = g_strdup_printf("/proc/%d/stat", pid);
    g_autofree char *text = NULL;
    if (!g_file_get_contents(path, &text, NULL, NULL))
        return -1;

    const char *name_end = strrchr(text, ')');
    if (!name_end || strlen(name_end) < strlen(") S "))
        return -1;
    return (pid_t)strtol(name_end + strlen(") S "), NULL, 10);
}

typedef enum { KIN_INSIDE, KIN_OUTSIDE, KIN_GONE } Kin;

static Kin kin_of(pid_t pid) {
    for (int depth = 0; depth < MAX_ANCESTORS && pid > 0; depth++) {
        if (pid == getpid())
            return KIN_INSIDE;
        pid = parent_of(pid);
    }
    return pid < 0 ? KIN_GONE : KIN_OUTSIDE;
}

/* Where the kernel cannot compare them, two descriptors count as one. */
static bool is_counted(const GArray *counted, Descriptor descriptor) {
    for (guint i = 0; i < counted->len; i++) {
        const Descriptor *other = &g_array_index(counted, Descriptor, i);
        if (other->file != descriptor.file)
            continue;
        if (syscall(SYS_kcmp, other->pid, descriptor.pid, KCMP_FILE, other->fd, descriptor.fd) <= 0)
            return true;
    }
    return false;
}

static void count_descriptor(Holders *file, Descriptor descriptor, GArray *counted) {
    Kin kin = kin_of(descriptor.pid);
    if (kin == KIN_OUTSIDE)
        file->outside++;
    if (kin != KIN_INSIDE || is_counted(counted, descriptor))
        return;

    g_array_append_val(counted, descriptor);
    file->inside++;
}

/* The mode of a link in /proc/PID/fd is that of the open. */
static Holders *find_written_file(int folder, const char *name, Holders *files, size_t count) {
    struct stat link;
    if (fstatat(folder, name, &link, AT_SYMLINK_NOFOLLOW) < 0 || !(link.st_mode & S_IWUSR))
        return NULL;

    /* A network file system that hangs must not be asked anything. */
    struct statx st;
    if (statx(folder, name, AT_STATX_DONT_SYNC, STATX_INO, &st) < 0)
        return NULL;

    for (size_t i = 0; i < count; i++)
        if (files[i].inode == st.stx_ino && files[i].device == makedev(st.stx_dev_major, st.stx_dev_minor))
            return &files[i];
    return NULL;
}

static void count_process(pid_t pid, Holders *files, size_t count, GArray *counted) {
    g_autofree char *path = g_strdup_printf("/proc/%d/fd", pid);
    g_autoptr(GDir) descriptors = g_dir_open(path, 0, NULL);
    if (!descriptors)
        return;

    AUTO_FD int folder = open(path, O_PATH | O_CLOEXEC);
    for (const char *name = g_dir_read_name(descriptors); name; name = g_dir_read_name(descriptors)) {
        Holders *file = find_written_file(folder, name, files, count);
        if (file)
            count_descriptor(file, (Descriptor){file, pid, (int)strtol(name, NULL, 10)}, counted);
    }
}

void holders_count(Holders *files, size_t count) {
    g_autoptr(GArray) counted = g_array_new(FALSE, FALSE, sizeof(Descriptor));
    g_autoptr(GDir) processes = g_dir_open("/proc", 0, NULL);
    if (!processes)
        return;

    for (const char *name = g_dir_read_name(processes); name; name = g_dir_read_name(processes)) {
        pid_t pid = (pid_t)strtol(name, NULL, 10);
        if (pid > 0)
            count_process(pid, files, count, counted);
    }
}
