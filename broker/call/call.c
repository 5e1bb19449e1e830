#include "broker/call/call.h"

#include "broker/client/daemon_link.h"
#include "broker/kernel/kernel.h"
#include "broker/kernel/process.h"

#include <fcntl.h>
#include <stdio.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/pidfd.h>
#include <sys/stat.h>
#include <sys/uio.h>

enum { SMALLEST_PAGE = 4096, USUAL_STRING = 256 };

void need_clear(Need *need) {
    g_free(need->target);
    g_free(need->path);
    g_free(need->guard);
    *need = (Need){0};
}

void caller_clear(Caller *caller) {
    fd_clear(&caller->pidfd);
    fd_clear(&caller->directory);
}

const Policy *call_policy(Call *call) {
    if (!call->policy)
        call->policy = daemon_link_policy(call->broker->link, &call->generation);
    return call->policy;
}

bool call_is_live(const Call *call) {
    return ioctl(call->broker->listener, SECCOMP_IOCTL_NOTIF_ID_VALID, &call->id) == 0;
}

static struct iovec remote(guint64 address, size_t size) {
    return (struct iovec){(void *)(guintptr)address, size};
}

static int whole(ssize_t moved, size_t size) {
    if (moved < 0 && errno != EFAULT)
        return -EACCES; /* The caller is gone, or runs a program that it may not read. */
    return (size_t)moved == size ? 0 : -EFAULT;
}

int call_read(const Call *call, guint64 address, void *buffer, size_t size) {
    struct iovec here = {buffer, size}, there = remote(address, size);
    return size ? whole(process_vm_readv(call->tid, &here, 1, &there, 1, 0), size) : 0;
}

int call_write(const Call *call, guint64 address, const void *buffer, size_t size) {
    struct iovec here = {(void *)buffer, size}, there = remote(address, size);
    if (!call_is_live(call))
        return -ESRCH;
    return size ? whole(process_vm_writev(call->tid, &here, 1, &there, 1, 0), size) : 0;
}

int call_read_string(const Call *call, guint64 address, char *buffer, size_t size) {
    for (size_t done = 0; done < size;) {
        size_t step = MIN(SMALLEST_PAGE - (address + done) % SMALLEST_PAGE, done ? size - done : USUAL_STRING);
        step = MIN(step, size - done);
        int r = call_read(call, address + done, buffer + done, step);
        if (r < 0 || memchr(buffer + done, '\0', step))
            return r;
        done += step;
    }
    return -ENAMETOOLONG;
}

static int take_directory(Caller *caller) {
    if (caller->directory < 0) {
        char path[32];
        snprintf(path, sizeof path, "/proc/%d", caller->tid);
        caller->directory = open(path, O_PATH | O_CLOEXEC);
    }
    return negative_errno(caller->directory < 0 ? -1 : openat(caller->directory, "cwd", O_PATH | O_CLOEXEC));
}

static int take_descriptor(Caller *caller, int fd) {
    if (caller->pidfd < 0 && (caller->pidfd = pidfd_open(caller->tid, PIDFD_THREAD)) < 0)
        caller->pidfd = pidfd_open(caller->tid, 0);
    if (caller->pidfd >= 0)
        return negative_errno(pidfd_getfd(caller->pidfd, fd, 0));

    /* Before Linux 6.9 only a whole process has a pidfd. That outlives the thread, so it is not kept. */
    ProcessStatus status;
    int r = process_status(caller->tid, &status);
    AUTO_FD int process = r < 0 ? r : negative_errno(pidfd_open(status.tgid, 0));
    return process < 0 ? process : negative_errno(pidfd_getfd(process, fd, 0));
}

int call_take_fd(Call *call, int fd) {
    Caller *caller = call->caller;
    for (bool stale = caller->tid != call->tid;; stale = true) {
        if (stale) {
            caller_clear(caller);
            caller->tid = call->tid;
        }
        int taken = fd == AT_FDCWD ? take_directory(caller) : take_descriptor(caller, fd);
        if (stale || (taken != -ESRCH && taken != -ENOENT))
            return taken;
    }
}

int call_adopt_umask(const Call *call) {
    ProcessStatus status;
    int r = process_status(call->tid, &status);
    if (r == 0)
        umask(status.umask);
    return r;
}

char *call_program(const Call *call) {
    g_autofree char *link = g_strdup_printf("/proc/%d/exe", call->tid);
    return g_file_read_link(link, NULL);
}

void call_answer(const Call *call, long result) {
    struct seccomp_notif_resp answer = {.id = call->id};
    if (result == CALL_CONTINUE)
        answer.flags = SECCOMP_USER_NOTIF_FLAG_CONTINUE;
    else if (result < 0)
        answer.error = (int)result;
    else
        answer.val = result;
    ioctl(call->broker->listener, SECCOMP_IOCTL_NOTIF_SEND, &answer); /* It fails only if the caller is gone. */
}

static int add_fd(const Call *call, int fd, unsigned flags, bool close_on_exec) {
    struct seccomp_notif_addfd addition = {
        .id = call->id, .flags = flags, .srcfd = fd, .newfd_flags = close_on_exec ? O_CLOEXEC : 0};
    return negative_errno(ioctl(call->broker->listener, SECCOMP_IOCTL_NOTIF_ADDFD, &addition));
}

long call_answer_fd(const Call *call, int *fd, int flags) {
    /* A writer must not go on while the broker's copy is open: its exec would get ETXTBSY, and its pipe no end. */
    bool at_once = (flags & (O_ACCMODE | O_CREAT)) == O_RDONLY;
    g_rw_lock_reader_lock(&call->broker->handover);
    int r = add_fd(call, *fd, at_once ? SECCOMP_ADDFD_FLAG_SEND : 0, flags & O_CLOEXEC);
    fd_clear(fd);
    g_rw_lock_reader_unlock(&call->broker->handover);
    return r >= 0 && at_once ? CALL_ANSWERED : r;
}

int call_add_fd(const Call *call, int fd) {
    return add_fd(call, fd, 0, true);
}
