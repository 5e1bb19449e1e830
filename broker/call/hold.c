#include "broker/call/hold.h"

#include "broker/kernel/locks.h"
#include "broker/kernel/process.h"
#include "shim/mark.h"

#include <signal.h>

enum { WATCH_INTERVAL_MS = 50, REMEMBERED_INTERRUPTIONS = 64 };

#define ENDING_SIGNALS (signal_bit(SIGINT) | signal_bit(SIGQUIT) | signal_bit(SIGTERM) | signal_bit(SIGHUP))

#define RETRY_WINDOW (300 * G_TIME_SPAN_MILLISECOND)

/* It ends a worker's blocking system call. */
#define WORKER_SIGNAL SIGRTMIN

typedef struct {
    pid_t tid;
    gint64 until;
} Interruption;

/* There is one table for the process, as there is one handler of WORKER_SIGNAL. tables_lock guards it. */
static struct {
    GQueue holds;
    bool is_watching;
    Interruption recent[REMEMBERED_INTERRUPTIONS];
    guint interruptions;
} held;

/* What the watcher needs of a hold. It works on copies, so that it does not read /proc under the lock. */
typedef struct {
    Call call;
    bool is_prompt;
    int interruption;
} Watched;

static int find_interruption(const Watched *watched) {
    ProcessStatus status;
    int r = process_status(watched->call.tid, &status);
    if (!call_is_live(&watched->call))
        return -ESRCH;

    /* The kernel's wait turns from S to D when a signal picks the thread. */
    if (r < 0 || status.state != 'D')
        return 0;
    if (!watched->is_prompt)
        return -ERESTARTSYS;

    /* The call would not have waited unconfined, so only a signal that is meant to end it may fail it. */
    return status.pending & ENDING_SIGNALS ? -EINTR : -ERESTARTNOINTR;
}

static GArray *copy_holds(void) {
    GArray *copies = g_array_new(FALSE, FALSE, sizeof(Watched));
    HOLD_LOCK(&tables_lock);
    for (const GList *node = held.holds.head; node; node = node->next) {
        const Hold *hold = node->data;
        Watched watched = {
            .call = {.listener = hold->call->listener, .id = hold->call->id, .tid = hold->call->tid},
            .is_prompt = hold->prompting != NULL,
            .interruption = hold->interruption,
        };
        g_array_append_val(copies, watched);
    }

    held.is_watching = copies->len > 0;
    return copies;
}

static Hold *find_hold(const Watched *watched) {
    for (const GList *node = held.holds.head; node; node = node->next) {
        Hold *hold = node->data;
        if (hold->call->id == watched->call.id && (hold->prompting != NULL) == watched->is_prompt)
            return hold;
    }
    return NULL;
}

/* Returns the link whose waits have to be woken for it, or NULL. */
static DaemonLink *interrupt(const Watched *watched) {
    HOLD_LOCK(&tables_lock);
    Hold *hold = find_hold(watched);
    if (!hold)
        return NULL;

    if (watched->interruption == -EINTR) {
        Interruption *slot = &held.recent[held.interruptions++ % REMEMBERED_INTERRUPTIONS];
        *slot = (Interruption){watched->call.tid, g_get_monotonic_time() + RETRY_WINDOW};
    }
    hold->interruption = watched->interruption;

    /* The signal is sent again at each turn, since the first may come before the worker's system call. */
    if (!hold->prompting)
        pthread_kill(hold->worker, WORKER_SIGNAL);
    return hold->prompting;
}

static gboolean watch_holds(gpointer unused G_GNUC_UNUSED) {
    g_autoptr(GArray) copies = copy_holds();
    DaemonLink *to_wake = NULL;
    for (guint i = 0; i < copies->len; i++) {
        Watched *watched = &g_array_index(copies, Watched, i);
        if (watched->interruption == 0)
            watched->interruption = find_interruption(watched);
        if (watched->interruption == 0)
            continue;

        DaemonLink *link = interrupt(watched);
        if (link)
            to_wake = link;
    }

    if (to_wake)
        daemon_link_wake(to_wake);
    return copies->len > 0 ? G_SOURCE_CONTINUE : G_SOURCE_REMOVE;
}

static void on_worker_signal(int signal G_GNUC_UNUSED) {
}

bool hold_begin(Hold *hold, const Call *call, DaemonLink *prompting) {
    *hold = (Hold){.call = call, .prompting = prompting, .worker = pthread_self()};
    HOLD_LOCK(&tables_lock);
    if (held.holds.length >= MAX_HELD)
        return false;
    g_queue_push_head(&held.holds, hold);

    if (!held.is_watching) {
        sigaction(WORKER_SIGNAL, &(struct sigaction){.sa_handler = on_worker_signal}, NULL);
        g_timeout_add(WATCH_INTERVAL_MS, watch_holds, NULL);
        held.is_watching = true;
    }
    return true;
}

int hold_end(Hold *hold) {
    HOLD_LOCK(&tables_lock);
    g_queue_remove(&held.holds, hold);
    return hold->interruption;
}

/* The shim would repeat a call after EINTR, so it is told of Ctrl-C in another way. */
int hold_end_prompt(Hold *hold) {
    int interruption = hold_end(hold);
    if (interruption == -EINTR && hold->call->args[5] == ASKFIRST_MAY_PAUSE)
        return -ECANCELED;
    return interruption;
}

bool hold_was_interrupted(const Call *call) {
    gint64 now = g_get_monotonic_time();
    HOLD_LOCK(&tables_lock);
    for (size_t i = 0; i < REMEMBERED_INTERRUPTIONS; i++)
        if (held.recent[i].tid == call->tid && held.recent[i].until > now)
            return true;
    return false;
}

long hold_blocking(const Call *call, long (*operation)(void *data), void *data) {
    Hold hold;
    if (!hold_begin(&hold, call, NULL))
        return -EAGAIN;

    sigset_t worker_signal;
    sigemptyset(&worker_signal);
    sigaddset(&worker_signal, WORKER_SIGNAL);
    pthread_sigmask(SIG_UNBLOCK, &worker_signal, NULL);

    /* A signal that was meant for an earlier hold of this worker must not end this one. */
    long r = operation(data);
    while (r == -EINTR && hold.interruption == 0)
        r = operation(data);

    pthread_sigmask(SIG_BLOCK, &worker_signal, NULL);
    int interruption = hold_end(&hold);
    return r == -EINTR ? interruption : r;
}
