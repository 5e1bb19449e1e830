#include "broker/call/hold.h"

#include "broker/client/daemon_link.h"
#include "broker/kernel/process.h"

#include <signal.h>

enum { WATCH_INTERVAL_MS = 50 };

#define SIGNAL_BIT(signal) (G_GUINT64_CONSTANT(1) << ((signal)-1))
#define ENDING_SIGNALS (SIGNAL_BIT(SIGINT) | SIGNAL_BIT(SIGQUIT) | SIGNAL_BIT(SIGTERM) | SIGNAL_BIT(SIGHUP))

#define RETRY_WINDOW (300 * G_TIME_SPAN_MILLISECOND)

typedef struct {
    pid_t tid;
    gint64 until;
} Interruption;

static Interruption interrupted[64];
static unsigned interruptions;
static GMutex lock;
static GQueue holds = G_QUEUE_INIT;
static bool watching;

static int interruption(const Hold *hold) {
    ProcessStatus status;
    int r = process_status(hold->call->tid, &status);
    if (!call_is_live(hold->call))
        return -ESRCH;
    if (r < 0 || status.state != 'D') /* The kernel's wait turns from S to D when a signal picks the thread. */
        return 0;
    if (!hold->is_prompt)
        return -ERESTARTSYS;
    if (!(status.pending & ENDING_SIGNALS))
        return -ERESTARTNOINTR; /* The call would not have waited unconfined, so a mere signal must not fail it. */
    interrupted[interruptions++ % G_N_ELEMENTS(interrupted)] =
        (Interruption){hold->call->tid, g_get_monotonic_time() + RETRY_WINDOW};
    return -EINTR;
}

static gboolean watch(gpointer unused G_GNUC_UNUSED) {
    SCOPED_LOCK(&lock);
    DaemonLink *link = NULL;
    for (const GList *node = holds.head; node; node = node->next) {
        Hold *hold = node->data;
        if (hold->result == 0)
            hold->result = interruption(hold);
        if (hold->result == 0)
            continue;
        if (hold->is_prompt)
            link = hold->call->broker->link;
        else
            pthread_kill(hold->worker, SIGRTMIN); /* Again at each turn: the first may come before the system call. */
    }
    if (link)
        daemon_link_wake(link);
    return watching = holds.length > 0;
}

static void on_interrupt(int signal G_GNUC_UNUSED) {
}

bool hold_begin(Hold *hold, const Call *call, bool is_prompt) {
    *hold = (Hold){.call = call, .is_prompt = is_prompt, .worker = pthread_self()};
    SCOPED_LOCK(&lock);
    if (holds.length >= MAX_HELD)
        return false;
    g_queue_push_head(&holds, hold);
    if (!watching) {
        sigaction(SIGRTMIN, &(struct sigaction){.sa_handler = on_interrupt}, NULL);
        g_timeout_add(WATCH_INTERVAL_MS, watch, NULL);
    }
    return watching = true;
}

bool hold_was_interrupted(const Call *call) {
    SCOPED_LOCK(&lock);
    for (size_t i = 0; i < G_N_ELEMENTS(interrupted); i++)
        if (interrupted[i].tid == call->tid && interrupted[i].until > g_get_monotonic_time())
            return true;
    return false;
}

int hold_end(Hold *hold) {
    SCOPED_LOCK(&lock);
    g_queue_remove(&holds, hold);
    return hold->result;
}

long hold_blocking(const Call *call, long (*operation)(void *data), void *data) {
    Hold hold;
    if (!hold_begin(&hold, call, false))
        return -EAGAIN;
    sigset_t interrupt;
    sigemptyset(&interrupt);
    sigaddset(&interrupt, SIGRTMIN);

    long r;
    pthread_sigmask(SIG_UNBLOCK, &interrupt, NULL);
    while ((r = operation(data)) == -EINTR && hold.result == 0)
        continue;
    pthread_sigmask(SIG_BLOCK, &interrupt, NULL);
    int answer = hold_end(&hold);
    return r == -EINTR ? answer : r;
}
