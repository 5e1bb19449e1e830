#include "broker/trap/workers.h"

#include "broker/call/hold.h"
#include "broker/kernel/kernel.h"
#include "broker/trap/dispatch.h"

#include <poll.h>
#include <sched.h>
#include <string.h>
#include <sys/ioctl.h>

enum {
    MAX_RECEIVING = 2,
    MAX_RESTING = 6,
    MAX_WORKERS = MAX_HELD + 64,
    REST_MICROSECONDS = 1000,
    STACK_SIZE = 512 * 1024,
};

/*
 * The kernel wakes every receiver for each call, so few receive. While calls keep coming the others rest, and step in
 * when they find nobody receiving. With one receiver only, a caller that is handed a descriptor changes cores each
 * time.
 */
static struct {
    GMutex lock;
    int all, receiving, resting;
    guint64 calls;
} crew;

static int hire(Broker *broker);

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

static void take_call(Broker *broker) {
    SCOPED_LOCK(&crew.lock);
    crew.calls++;
    if (--crew.receiving + crew.resting == 0)
        hire(broker);
}

/* Returns when this worker is to receive again, or with false when it is to end. */
static bool await_turn(void) {
    SCOPED_LOCK(&crew.lock);
    for (guint64 seen = 0; crew.receiving == MAX_RECEIVING && crew.resting < MAX_RESTING && crew.calls != seen;) {
        seen = crew.calls;
        crew.resting++;
        g_mutex_unlock(&crew.lock);
        g_usleep(REST_MICROSECONDS);
        g_mutex_lock(&crew.lock);
        crew.resting--;
    }
    bool is_needed = crew.receiving < MAX_RECEIVING;
    crew.receiving += is_needed;
    crew.all -= !is_needed;
    return is_needed;
}

static void *work(void *data) {
    Broker *broker = data;
    Caller caller = {.pidfd = -1, .directory = -1};
    struct seccomp_notif notice;
    bool has_own_umask = unshare(CLONE_FS) == 0;

    while (receive(broker->listener, &notice)) {
        take_call(broker);
        Call call = {.broker = broker, .caller = &caller, .id = notice.id, .tid = (pid_t)notice.pid};
        memcpy(call.args, notice.data.args, sizeof call.args);
        if (has_own_umask)
            dispatch(&call, notice.data.nr);
        else
            call_answer(&call, -ENOMEM);
        if (!await_turn())
            break;
    }
    caller_clear(&caller);
    return NULL;
}

/* The caller holds the lock. */
static int hire(Broker *broker) {
    pthread_attr_t attributes;
    pthread_attr_init(&attributes);
    pthread_attr_setstacksize(&attributes, STACK_SIZE);
    pthread_attr_setdetachstate(&attributes, PTHREAD_CREATE_DETACHED);

    pthread_t thread;
    int error = crew.all == MAX_WORKERS ? EAGAIN : pthread_create(&thread, &attributes, work, broker);
    crew.all += !error;
    crew.receiving += !error;
    pthread_attr_destroy(&attributes);
    return error;
}

bool workers_start(Broker *broker, GError **error) {
    /* Runs the worker on the caller's core. An older kernel refuses, and is only slower. */
    ioctl(broker->listener, SECCOMP_IOCTL_NOTIF_SET_FLAGS, SECCOMP_USER_NOTIF_FD_SYNC_WAKE_UP);
    SCOPED_LOCK(&crew.lock);
    return (errno = hire(broker)) == 0 || fail_errno(error, "cannot start a thread");
}
