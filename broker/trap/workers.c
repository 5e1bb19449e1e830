#include "broker/trap/workers.h"

#include "broker/call/hold.h"
#include "broker/kernel/kernel.h"
#include "broker/kernel/locks.h"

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
typedef struct {
    const Listener *listener;
    const Dispatcher *dispatcher;

    /* workers_lock guards these. */
    int workers;
    int receiving;
    int resting;
    guint64 calls;
} WorkerPool;

static void *work(void *data);

/* Returns 0 or an errno. The caller holds the lock. */
static int add_worker(WorkerPool *pool) {
    if (pool->workers == MAX_WORKERS)
        return EAGAIN;

    pthread_attr_t attributes;
    pthread_attr_init(&attributes);
    pthread_attr_setstacksize(&attributes, STACK_SIZE);
    pthread_attr_setdetachstate(&attributes, PTHREAD_CREATE_DETACHED);

    pthread_t thread;
    int error = pthread_create(&thread, &attributes, work, pool);
    pthread_attr_destroy(&attributes);
    if (error)
        return error;

    pool->workers++;
    pool->receiving++;
    return 0;
}

/* False once the run has no process left. */
static bool receive(const Listener *listener, struct seccomp_notif *notice) {
    for (;;) {
        memset(notice, 0, sizeof *notice);
        if (ioctl(listener->fd, SECCOMP_IOCTL_NOTIF_RECV, notice) == 0)
            return true;
        if (listener_is_deserted(listener))
            return false;
    }
}

/* If no thread can be started, the next call waits until one of the busy workers is done. */
static void stop_receiving(WorkerPool *pool) {
    HOLD_LOCK(&workers_lock);
    pool->calls++;
    pool->receiving--;

    if (pool->receiving == 0 && pool->resting == 0)
        add_worker(pool);
}

/* The caller holds the lock, which is let go meanwhile. Returns whether any call came. */
static bool rest(WorkerPool *pool) {
    guint64 calls_before = pool->calls;
    pool->resting++;
    lock_release(&workers_lock);

    g_usleep(REST_MICROSECONDS);

    lock_acquire(&workers_lock);
    pool->resting--;
    return pool->calls != calls_before;
}

/* Returns when this worker is to receive again, or with false when it is to end. */
static bool await_turn(WorkerPool *pool) {
    HOLD_LOCK(&workers_lock);
    bool is_busy = true;
    while (is_busy && pool->receiving == MAX_RECEIVING && pool->resting < MAX_RESTING)
        is_busy = rest(pool);

    if (pool->receiving == MAX_RECEIVING) {
        pool->workers--;
        return false;
    }

    pool->receiving++;
    return true;
}

static void *work(void *data) {
    WorkerPool *pool = data;
    Callers callers;
    callers_init(&callers);

    /* A worker takes on its caller's umask and working directory, so it must not share those with other threads. */
    bool has_own_umask = unshare(CLONE_FS) == 0;

    struct seccomp_notif notice;
    while (receive(pool->listener, &notice)) {
        stop_receiving(pool);

        Call call = {.listener = pool->listener, .callers = &callers, .id = notice.id};
        call.tid = (pid_t)notice.pid;
        call.actor = actor_of_thread(call.tid);
        call.number = notice.data.nr;
        memcpy(call.args, notice.data.args, sizeof call.args);
        if (has_own_umask)
            dispatch(pool->dispatcher, &call);
        else
            call_answer(&call, -ENOMEM);
        actor_clear(&call.actor);

        if (!await_turn(pool))
            break;
    }

    callers_clear(&callers);
    return NULL;
}

bool workers_start(const Listener *listener, const Dispatcher *dispatcher, GError **error) {
    /* This has a worker run on its caller's core. An older kernel refuses, and is only slower. */
    ioctl(listener->fd, SECCOMP_IOCTL_NOTIF_SET_FLAGS, SECCOMP_USER_NOTIF_FD_SYNC_WAKE_UP);

    WorkerPool *pool = g_new0(WorkerPool, 1);
    pool->listener = listener;
    pool->dispatcher = dispatcher;

    HOLD_LOCK(&workers_lock);
    int cause = add_worker(pool);
    if (cause)
        return fail(error, "cannot start a thread: %s", g_strerror(cause));
    return true;
}
