#include "daemon/broker/workers.h"

#include "daemon/broker/dispatch.h"
#include "daemon/broker/hold.h"
#include "daemon/broker/kernel.h"

#include <poll.h>
#include <sched.h>
#include <string.h>
#include <sys/ioctl.h>

enum { MAX_IDLE = 8, MAX_WORKERS = MAX_HELD + 64, STACK_SIZE = 512 * 1024 };

static atomic_int idle, workers;

static int spawn(Broker *broker);

/* False once the run has no process left. */
static bool receive(int listener, struct seccomp_notif *notice) {
    for (;;) {
        memset(notice, 0, sizeof *notice);
        if (ioctl(listener, SECCOMP_IOCTL_NOTIF_RECV, notice) == 0)
            return true;
        struct pollfd state = {.fd = listener};
        if (poll(&state, 1, 0) > 0 && (state.revents & POLLHUP))
            return false;
    }
}

static void *work(void *data) {
    Broker *broker = data;
    Caller caller = {.pidfd = -1, .directory = -1};
    struct seccomp_notif notice;
    bool has_own_umask = unshare(CLONE_FS) == 0;

    while (receive(broker->listener, &notice)) {
        if (--idle == 0)
            spawn(broker);
        Call call = {.broker = broker, .caller = &caller, .id = notice.id, .tid = (pid_t)notice.pid};
        memcpy(call.args, notice.data.args, sizeof call.args);
        if (has_own_umask)
            dispatch(&call, notice.data.nr);
        else
            call_answer(&call, -ENOMEM);
        if (idle >= MAX_IDLE)
            break;
        idle++;
    }
    caller_clear(&caller);
    workers--;
    return NULL;
}

static int spawn(Broker *broker) {
    pthread_attr_t attributes;
    pthread_attr_init(&attributes);
    pthread_attr_setstacksize(&attributes, STACK_SIZE);
    pthread_attr_setdetachstate(&attributes, PTHREAD_CREATE_DETACHED);

    pthread_t thread;
    idle++;
    int error = ++workers > MAX_WORKERS ? EAGAIN : pthread_create(&thread, &attributes, work, broker);
    if (error) {
        idle--;
        workers--;
    }
    pthread_attr_destroy(&attributes);
    return error;
}

bool workers_start(Broker *broker, GError **error) {
    /* Runs the worker on the caller's core. An older kernel refuses, and is only slower. */
    ioctl(broker->listener, SECCOMP_IOCTL_NOTIF_SET_FLAGS, SECCOMP_USER_NOTIF_FD_SYNC_WAKE_UP);
    return (errno = spawn(broker)) == 0 || fail_errno(error, "cannot start a thread");
}
