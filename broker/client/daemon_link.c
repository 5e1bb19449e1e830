#include "broker/client/daemon_link.h"

#include "base/queue.h"
#include "broker/kernel/locks.h"
#include "protocol/protocol.h"

#include <fcntl.h>
#include <poll.h>
#include <sys/eventfd.h>

enum { MAX_BACKLOG = 4 << 20, MAX_CONNECTIONS_OF_CALL = 3 };

/* An idle run has to come back too, or it could not be listed or stopped. One that has a call to make comes at once. */
#define IDLE_RECONNECT_AFTER_LOSS (200 * G_TIME_SPAN_MILLISECOND)
#define IDLE_RECONNECT_AFTER_FAILURE (5 * G_TIME_SPAN_SECOND)

/* After a failure to connect, calls fail at once for this long, so that each does not start a daemon of its own. */
#define REST_AFTER_FAILURE G_TIME_SPAN_SECOND

#define UNREACHABLE "askfirstd cannot be reached; see askfirst doctor"

struct PendingCall {
    guint32 serial;
    GBytes *frame;   /* kept, to send it again on a new connection */
    int connections; /* that it was sent on */
    const atomic_int *interruption;
    GCond changed;
    GVariant *reply;
    char *failure;
};

typedef struct {
    const char *name;
    NoticeFunc func;
    void *data;
} Subscription;

struct DaemonLink {
    int wake_fd; /* makes the link's thread look at the queue again */
    atomic_uint reconnections;
    GArray *subscriptions; /* Only the main thread uses these. */

    /* link_lock guards the rest. */
    Queue queue;           /* Its descriptor is -1 between connections. */
    GByteArray *greeting;  /* frames */
    GByteArray *postponed; /* the frames with no reply that were sent between connections */
    GQueue pending;        /* of PendingCall, oldest first */
    guint32 last_serial;
    gint64 resting_until;
    bool is_stalled; /* a wait has run out, and nothing has come since */
    GCond changed;   /* for the link's thread between connections, and for daemon_link_drain() */
};

/* A frame on its way to the main loop. One without a name says that the connection was lost. */
typedef struct {
    DaemonLink *link;
    Frame frame;
} Notice;

static bool is_connected(const DaemonLink *link) {
    return link->queue.fd >= 0;
}

static bool is_resting(const DaemonLink *link) {
    return g_get_monotonic_time() < link->resting_until;
}

static bool has_ended(const PendingCall *call) {
    return call->reply || call->failure;
}

static bool is_interrupted(const PendingCall *call) {
    return call->interruption && *call->interruption != 0;
}

static void fail_call(PendingCall *call, const char *message) {
    call->failure = g_strdup(message);
    g_cond_signal(&call->changed);
}

static void append_frame(GByteArray *frames, GBytes *frame) {
    g_byte_array_append(frames, g_bytes_get_data(frame, NULL), g_bytes_get_size(frame));
}

/* The caller holds the lock, and the link is connected. */
static void write_frame(DaemonLink *link, GBytes *frame) {
    bool was_empty = link->queue.bytes->len == 0;
    queue_add_unwatched(&link->queue, g_bytes_get_data(frame, NULL), g_bytes_get_size(frame));

    if (was_empty && link->queue.bytes->len > 0)
        eventfd_write(link->wake_fd, 1);
}

/* The link's thread */

static gboolean deliver_notice(gpointer data) {
    g_autofree Notice *notice = data;
    const GArray *subscriptions = notice->link->subscriptions;
    for (guint i = 0; i < subscriptions->len; i++) {
        const Subscription *subscription = &g_array_index(subscriptions, Subscription, i);
        if (!notice->frame.name || g_str_equal(subscription->name, notice->frame.name))
            subscription->func(notice->frame.tuple, subscription->data);
    }

    frame_clear(&notice->frame);
    return G_SOURCE_REMOVE;
}

/* Takes what the frame holds. */
static void post_notice(DaemonLink *link, Frame *frame) {
    Notice notice = {link, *frame};
    *frame = (Frame){0};
    g_idle_add_full(G_PRIORITY_DEFAULT, deliver_notice, g_memdup2(&notice, sizeof notice), NULL);
}

static PendingCall *find_call(const DaemonLink *link, guint32 serial) {
    for (const GList *node = link->pending.head; node; node = node->next) {
        PendingCall *call = node->data;
        if (call->serial == serial)
            return call;
    }
    return NULL;
}

static void take_frame(DaemonLink *link, Frame *frame) {
    HOLD_LOCK(&link_lock);
    link->is_stalled = false;
    if (frame->serial == 0) {
        post_notice(link, frame);
        return;
    }

    PendingCall *call = find_call(link, frame->serial);
    if (!call || has_ended(call))
        return;

    if (g_str_equal(frame->name, WIRE_ERROR)) {
        const char *message;
        g_variant_get(frame->tuple, "(^&ay)", &message);
        fail_call(call, message);
        return;
    }

    call->reply = g_steal_pointer(&frame->tuple);
    g_cond_signal(&call->changed);
}

/* Writes what the socket has room for. Returns whether more is waiting. */
static bool write_backlog(DaemonLink *link) {
    HOLD_LOCK(&link_lock);
    queue_write_some(&link->queue);
    g_cond_broadcast(&link->changed);
    return link->queue.bytes->len > 0;
}

static void serve_until_closed(DaemonLink *link, int fd) {
    g_autoptr(GByteArray) received = g_byte_array_new();
    g_auto(Frame) frame = {0};
    for (;;) {
        short wanted = write_backlog(link) ? POLLIN | POLLOUT : POLLIN;
        struct pollfd events[] = {{.fd = fd, .events = wanted}, {.fd = link->wake_fd, .events = POLLIN}};
        if (poll(events, G_N_ELEMENTS(events), -1) < 0 && errno != EINTR)
            return;
        if (events[1].revents)
            eventfd_read(link->wake_fd, &(eventfd_t){0});

        if (!wire_receive(fd, received))
            return;
        while (wire_take(received, true, &frame))
            take_frame(link, &frame);
    }
}

static void note_loss(DaemonLink *link) {
    HOLD_LOCK(&link_lock);
    fd_clear(&link->queue.fd);
    g_byte_array_set_size(link->queue.bytes, 0);
    link->is_stalled = false;

    for (const GList *node = link->pending.head; node; node = node->next) {
        PendingCall *call = node->data;
        if (!has_ended(call) && call->connections == MAX_CONNECTIONS_OF_CALL)
            fail_call(call, DAEMON_SILENT);
    }

    post_notice(link, &(Frame){0});
    g_cond_broadcast(&link->changed);
}

static bool has_work(const DaemonLink *link) {
    for (const GList *node = link->pending.head; node; node = node->next)
        if (!has_ended(node->data))
            return true;
    return link->postponed->len > 0 && !is_resting(link);
}

static void await_work(DaemonLink *link, GTimeSpan longest) {
    gint64 deadline = g_get_monotonic_time() + longest;
    HOLD_LOCK(&link_lock);
    while (!has_work(link))
        if (!lock_wait_until(&link_lock, &link->changed, deadline))
            return;
}

static void note_failure(DaemonLink *link, const GError *error) {
    HOLD_LOCK(&link_lock);
    link->resting_until = g_get_monotonic_time() + REST_AFTER_FAILURE;

    for (const GList *node = link->pending.head; node; node = node->next)
        if (!has_ended(node->data))
            fail_call(node->data, error->message);
    g_cond_broadcast(&link->changed);
}

/* The new daemon hears the greeting, then what was postponed, then the calls that the old one never answered. */
static void resume_on(DaemonLink *link, int fd) {
    HOLD_LOCK(&link_lock);
    link->reconnections++;
    link->queue.fd = fd;

    GByteArray *frames = link->queue.bytes;
    g_byte_array_append(frames, link->greeting->data, link->greeting->len);
    g_byte_array_append(frames, link->postponed->data, link->postponed->len);
    g_byte_array_set_size(link->postponed, 0);

    for (const GList *node = link->pending.head; node; node = node->next) {
        PendingCall *call = node->data;
        if (has_ended(call))
            continue;

        append_frame(frames, call->frame);
        call->connections++;
    }
}

static int open_connection(GError **error) {
    AUTO_FD int fd = protocol_connect(SOCKET_BROKERS, error);
    if (fd < 0)
        return -1;

    if (fcntl(fd, F_SETFL, O_NONBLOCK) < 0) {
        (void)fail_errno(error, "cannot use the connection to askfirstd");
        return -1;
    }
    return fd_steal(&fd);
}

static int reconnect(DaemonLink *link) {
    await_work(link, IDLE_RECONNECT_AFTER_LOSS);
    for (;;) {
        g_autoptr(GError) error = NULL;
        int fd = open_connection(&error);
        if (fd >= 0) {
            resume_on(link, fd);
            return fd;
        }

        note_failure(link, error);
        await_work(link, IDLE_RECONNECT_AFTER_FAILURE);
    }
}

static gpointer keep_connected(gpointer data) {
    DaemonLink *link = data;
    int fd = link->queue.fd; /* Only this thread ever changes it. */
    for (;;) {
        serve_until_closed(link, fd);
        note_loss(link);
        fd = reconnect(link);
    }
    return NULL;
}

/* The other threads */

DaemonLink *daemon_link_new(GError **error) {
    AUTO_FD int wake_fd = eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK);
    if (wake_fd < 0) {
        (void)fail_errno(error, "cannot prepare the connection to askfirstd");
        return NULL;
    }

    int fd = open_connection(error);
    if (fd < 0)
        return NULL;

    DaemonLink *link = g_new0(DaemonLink, 1);
    link->wake_fd = fd_steal(&wake_fd);
    link->subscriptions = g_array_new(FALSE, FALSE, sizeof(Subscription));
    link->greeting = g_byte_array_new();
    link->postponed = g_byte_array_new();
    queue_init(&link->queue, fd, NULL, NULL);

    g_autoptr(GThread) thread = g_thread_try_new(NULL, keep_connected, link, error);
    return thread ? link : NULL;
}

void daemon_link_subscribe(DaemonLink *link, const char *name, NoticeFunc func, void *data) {
    Subscription subscription = {name, func, data};
    g_array_append_val(link->subscriptions, subscription);
}

void daemon_link_add_greeting(DaemonLink *link, const char *method, GVariant *arguments) {
    g_autoptr(GBytes) frame = wire_encode(0, method, arguments);
    HOLD_LOCK(&link_lock);
    append_frame(link->greeting, frame);
}

void daemon_link_send(DaemonLink *link, const char *method, GVariant *arguments) {
    g_autoptr(GBytes) frame = wire_encode(0, method, arguments);
    HOLD_LOCK(&link_lock);
    if (link->queue.bytes->len + link->postponed->len >= MAX_BACKLOG)
        return;

    if (is_connected(link)) {
        write_frame(link, frame);
        return;
    }

    append_frame(link->postponed, frame);
    g_cond_broadcast(&link->changed);
}

PendingCall *daemon_link_begin(DaemonLink *link, const char *method, GVariant *arguments) {
    PendingCall *call = g_new0(PendingCall, 1);
    HOLD_LOCK(&link_lock);

    /* The serial number 0 means that no reply is wanted. */
    link->last_serial = link->last_serial % G_MAXUINT32 + 1;
    call->serial = link->last_serial;
    call->frame = wire_encode(call->serial, method, arguments);
    g_queue_push_tail(&link->pending, call);

    if (is_connected(link)) {
        write_frame(link, call->frame);
        call->connections++;
    } else if (is_resting(link)) {
        fail_call(call, UNREACHABLE);
    } else {
        g_cond_broadcast(&link->changed);
    }
    return call;
}

bool daemon_link_has_ended(const PendingCall *call) {
    HOLD_LOCK(&link_lock);
    return has_ended(call);
}

/* A stalled daemon is waited for once, and not by every call in turn. The caller holds the lock. */
static gint64 end_of_patience(const DaemonLink *link) {
    return g_get_monotonic_time() + (link->is_stalled ? 0 : DAEMON_PATIENCE);
}

static void await_reply(DaemonLink *link, PendingCall *call, const atomic_int *interruption) {
    HOLD_LOCK(&link_lock);
    gint64 deadline = end_of_patience(link);
    call->interruption = interruption;

    while (!has_ended(call) && !is_interrupted(call)) {
        if (interruption) {
            lock_wait(&link_lock, &call->changed);
        } else if (!lock_wait_until(&link_lock, &call->changed, deadline)) {
            link->is_stalled = !has_ended(call);
            break;
        }
    }

    g_queue_remove(&link->pending, call);
}

GVariant *daemon_link_finish(DaemonLink *link, PendingCall *call, const atomic_int *interruption, GError **error) {
    await_reply(link, call, interruption);

    GVariant *reply = call->reply;
    if (!reply)
        (void)fail(error, "%s", call->failure ? call->failure : DAEMON_SILENT);

    g_bytes_unref(call->frame);
    g_free(call->failure);
    g_free(call);
    return reply;
}

void daemon_link_wake(DaemonLink *link) {
    HOLD_LOCK(&link_lock);
    for (const GList *node = link->pending.head; node; node = node->next) {
        PendingCall *call = node->data;
        if (is_interrupted(call))
            g_cond_signal(&call->changed);
    }
}

GVariant *daemon_link_call(DaemonLink *link, const char *method, GVariant *arguments, GError **error) {
    return daemon_link_finish(link, daemon_link_begin(link, method, arguments), NULL, error);
}

guint daemon_link_reconnections(const DaemonLink *link) {
    return link->reconnections;
}

static bool is_drained(const DaemonLink *link) {
    if (is_connected(link))
        return link->queue.bytes->len == 0;
    return link->postponed->len == 0 || is_resting(link);
}

void daemon_link_drain(DaemonLink *link) {
    HOLD_LOCK(&link_lock);
    gint64 deadline = end_of_patience(link);
    while (!is_drained(link))
        if (!lock_wait_until(&link_lock, &link->changed, deadline))
            return;
}
