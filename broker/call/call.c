#include "broker/call/call.h"

#include "broker/kernel/kernel.h"
#include "broker/kernel/locks.h"
#include "broker/kernel/process.h"

#include <fcntl.h>
#include <poll.h>
#include <stdio.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/pidfd.h>
#include <sys/stat.h>
#include <sys/uio.h>

enum { SMALLEST_PAGE = 4096, USUAL_STRING = 256, MAX_STRINGS = 4096 };

bool listener_is_deserted(const Listener *listener) {
    struct pollfd state = {.fd = listener->fd};
    return poll(&state, 1, 0) > 0 && (state.revents & POLLHUP);
}

void refusal_clear(Refusal *refusal) {
    g_free(refusal->target);
    g_free(refusal->host);
    g_free(refusal->unit);
    g_free(refusal->destination);
    g_free(refusal->node);
    *refusal = (Refusal){0};
}

void pass_clear(Pass *pass) {
    refusal_clear(&pass->refusal);
    g_clear_pointer(&pass->policy, policy_unref);
    proposal_clear(&pass->proposal);
    g_free(pass->missing_name);
    g_free(pass->unknown_scratch);
    g_free(pass->contested_path);
    *pass = (Pass){0};
}

static void caller_clear(Caller *caller) {
    fd_clear(&caller->pidfd);
    fd_clear(&caller->directory);
}

void callers_init(Callers *callers) {
    for (size_t i = 0; i < G_N_ELEMENTS(callers->by_tid); i++)
        callers->by_tid[i] = (Caller){.pidfd = -1, .directory = -1};
}

void callers_clear(Callers *callers) {
    for (size_t i = 0; i < G_N_ELEMENTS(callers->by_tid); i++)
        caller_clear(&callers->by_tid[i]);
}

Author author_of_thread(pid_t tid) {
    return (Author){process_program(tid), process_parents(tid), actor_of_thread(tid)};
}

Author call_author(const Call *call) {
    return (Author){call_program(call), call_parents(call), actor_copy(call_actor(call))};
}

void author_clear(Author *author) {
    g_clear_pointer(&author->program, g_free);
    g_clear_pointer(&author->parents, g_strfreev);
    actor_clear(&author->actor);
}

const Actor *call_actor(const Call *call) {
    return call->author ? &call->author->actor : &call->actor;
}

bool call_is_live(const Call *call) {
    if (call->author)
        return true;
    return ioctl(call->listener->fd, SECCOMP_IOCTL_NOTIF_ID_VALID, &call->id) == 0;
}

/* Takes the result of moving `size` bytes from or to the caller. */
static int check_transfer(ssize_t moved, size_t size) {
    /* The caller is gone, or runs a program that it may not read. */
    if (moved < 0 && errno != EFAULT)
        return -EACCES;

    return (size_t)moved == size ? 0 : -EFAULT;
}

int call_read(const Call *call, guint64 address, void *buffer, size_t size) {
    if (size == 0)
        return 0;

    struct iovec here = {buffer, size};
    struct iovec there = {(void *)(guintptr)address, size};
    return check_transfer(process_vm_readv(call->tid, &here, 1, &there, 1, 0), size);
}

int call_write(const Call *call, guint64 address, const void *buffer, size_t size) {
    if (!call_is_live(call))
        return -ESRCH;
    if (size == 0)
        return 0;

    struct iovec here = {(void *)buffer, size};
    struct iovec there = {(void *)(guintptr)address, size};
    return check_transfer(process_vm_writev(call->tid, &here, 1, &there, 1, 0), size);
}

/* No read crosses the end of a page, since the next one may not be mapped. The first is short, as most strings are. */
int call_read_string(const Call *call, guint64 address, char *buffer, size_t size) {
    size_t done = 0;
    while (done < size) {
        size_t rest_of_page = SMALLEST_PAGE - (address + done) % SMALLEST_PAGE;
        size_t step = MIN(rest_of_page, size - done);
        if (done == 0)
            step = MIN(step, USUAL_STRING);

        int r = call_read(call, address + done, buffer + done, step);
        if (r < 0)
            return r;
        if (memchr(buffer + done, '\0', step))
            return 0;
        done += step;
    }
    return -ENAMETOOLONG;
}

GStrv call_read_strings(const Call *call, guint64 address) {
    g_autoptr(GStrvBuilder) strings = g_strv_builder_new();
    if (!address)
        return g_strv_builder_end(strings);

    for (guint64 i = 0; i < MAX_STRINGS; i++) {
        guint64 item;
        if (call_read(call, address + i * sizeof item, &item, sizeof item) < 0)
            return NULL;
        if (!item)
            return g_strv_builder_end(strings);

        char text[PATH_MAX] = "";
        int r = call_read_string(call, item, text, sizeof text - 1);
        if (r < 0 && r != -ENAMETOOLONG)
            return NULL;
        g_strv_builder_add(strings, text);
    }
    return NULL;
}

static int take_working_directory(Caller *caller) {
    if (caller->directory < 0) {
        char path[32];
        snprintf(path, sizeof path, "/proc/%d", caller->tid);
        caller->directory = open(path, O_PATH | O_CLOEXEC);
    }
    if (caller->directory < 0)
        return -errno;

    return negative_errno(openat(caller->directory, "cwd", O_PATH | O_CLOEXEC));
}

/* Before Linux 6.9 only a whole process has a pidfd. That outlives the thread, so it is not kept. */
static int take_from_process(pid_t tid, int fd) {
    ProcessStatus status;
    int r = process_status(tid, &status);
    if (r < 0)
        return r;

    AUTO_FD int process = pidfd_open(status.tgid, 0);
    if (process < 0)
        return -errno;
    return negative_errno(pidfd_getfd(process, fd, 0));
}

static int take_from_caller(Caller *caller, int fd) {
    if (fd == AT_FDCWD)
        return take_working_directory(caller);

    if (caller->pidfd < 0)
        caller->pidfd = pidfd_open(caller->tid, PIDFD_THREAD);
    if (caller->pidfd < 0)
        caller->pidfd = pidfd_open(caller->tid, 0);
    if (caller->pidfd < 0)
        return take_from_process(caller->tid, fd);

    return negative_errno(pidfd_getfd(caller->pidfd, fd, 0));
}

int call_take_fd(Call *call, int fd) {
    Caller *caller = &call->callers->by_tid[(size_t)call->tid % G_N_ELEMENTS(call->callers->by_tid)];

    /* The kept handles may be those of an earlier thread with the same ID. They then find nothing. */
    if (caller->tid == call->tid) {
        int taken = take_from_caller(caller, fd);
        if (taken != -ESRCH && taken != -ENOENT)
            return taken;
    }

    caller_clear(caller);
    caller->tid = call->tid;
    return take_from_caller(caller, fd);
}

int call_adopt_umask(const Call *call) {
    ProcessStatus status;
    int r = process_status(call->tid, &status);
    if (r < 0)
        return r;

    umask(status.umask);
    return 0;
}

GStrv call_parents(const Call *call) {
    return call->author ? g_strdupv(call->author->parents) : process_parents(call->tid);
}

char *call_program(const Call *call) {
    if (call->author)
        return g_strdup(call->author->program);

    return process_program(call->tid);
}

/* Sending fails only if the caller is gone, and then nobody is left to tell. */
static void send_response(const Call *call, struct seccomp_notif_resp response) {
    response.id = call->id;
    ioctl(call->listener->fd, SECCOMP_IOCTL_NOTIF_SEND, &response);
}

void call_answer(const Call *call, long value) {
    if (value < 0)
        send_response(call, (struct seccomp_notif_resp){.error = (int)value});
    else
        send_response(call, (struct seccomp_notif_resp){.val = value});
}

void call_continue(const Call *call) {
    send_response(call, (struct seccomp_notif_resp){.flags = SECCOMP_USER_NOTIF_FLAG_CONTINUE});
}

static int add_fd(const Call *call, int fd, unsigned how, unsigned fd_flags) {
    struct seccomp_notif_addfd addition = {.id = call->id, .flags = how, .srcfd = fd, .newfd_flags = fd_flags};
    return negative_errno(ioctl(call->listener->fd, SECCOMP_IOCTL_NOTIF_ADDFD, &addition));
}

Result call_return_fd(const Call *call, int fd, int flags) {
    if (fd < 0)
        return result_of(fd);

    /* A writer must not go on while the broker's copy is open: its exec would get ETXTBSY, and its pipe no end. */
    bool answers_at_once = (flags & (O_ACCMODE | O_CREAT)) == O_RDONLY;

    shared_lock_join(&handover_lock);
    int number = add_fd(call, fd, answers_at_once ? SECCOMP_ADDFD_FLAG_SEND : 0, flags & O_CLOEXEC);
    close(fd);
    shared_lock_leave(&handover_lock);

    if (number >= 0 && answers_at_once)
        return result_answered();
    return result_of(number);
}

int call_add_fd(const Call *call, int fd) {
    return add_fd(call, fd, 0, O_CLOEXEC);
}

void call_await_handovers(void) {
    shared_lock_acquire(&handover_lock);
    shared_lock_release(&handover_lock);
}
