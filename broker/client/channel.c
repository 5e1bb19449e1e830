#include "broker/client/channel.h"

#include "protocol/protocol.h"

#include <poll.h>
#include <sys/socket.h>

enum { MAX_BACKLOG = 4 << 20 };

struct Channel {
    int fd;
    ChannelFunc func;
    void *data;
    GMutex lock;
    GHashTable *pending; /* by serial number */
    guint32 last_serial;
    GByteArray *backlog; /* what the socket had no room for; while there is any, a thread is sending it */
    GCond drained;
    atomic_bool is_stalled; /* a wait has run out, and nothing has come since */
    atomic_bool is_closed;
};

struct Pending {
    guint32 serial;
    GCond changed;
    Frame reply;
    const atomic_int *interrupted;
};

typedef struct {
    ChannelFunc func;
    void *data;
    Frame frame;
} Delivery;

Channel *channel_ref(Channel *channel) {
    return g_atomic_rc_box_acquire(channel);
}

static void channel_clear(gpointer data) {
    Channel *channel = data;
    fd_clear(&channel->fd);
    g_hash_table_unref(channel->pending);
    g_byte_array_unref(channel->backlog);
}

void channel_unref(Channel *channel) {
    g_atomic_rc_box_release_full(channel, channel_clear);
}

bool channel_is_closed(const Channel *channel) {
    return channel->is_closed;
}

static gboolean deliver(gpointer data) {
    g_autofree Delivery *delivery = data;
    delivery->func(delivery->frame.name ? &delivery->frame : NULL, delivery->data);
    frame_clear(&delivery->frame);
    return G_SOURCE_REMOVE;
}

static void post(const Channel *channel, Frame *frame) {
    g_idle_add_full(G_PRIORITY_DEFAULT, deliver,
                    g_memdup2(&(Delivery){channel->func, channel->data, *frame}, sizeof(Delivery)), NULL);
    *frame = (Frame){0};
}

static void wake_if_due(gpointer serial G_GNUC_UNUSED, gpointer value, gpointer data) {
    Pending *pending = value;
    if (channel_is_closed(data) || (pending->interrupted && *pending->interrupted != 0))
        g_cond_signal(&pending->changed);
}

void channel_wake(Channel *channel) {
    SCOPED_LOCK(&channel->lock);
    g_hash_table_foreach(channel->pending, wake_if_due, channel);
}

static void take_reply(Channel *channel, Frame *frame) {
    SCOPED_LOCK(&channel->lock);
    Pending *pending = g_hash_table_lookup(channel->pending, GUINT_TO_POINTER(frame->serial));
    if (pending && !pending->reply.name) {
        pending->reply = *frame;
        *frame = (Frame){0};
        g_cond_signal(&pending->changed);
    }
}

static gpointer read_frames(gpointer data) {
    g_autoptr(Channel) channel = data;
    g_autoptr(GByteArray) buffer = g_byte_array_new();
    g_auto(Frame) frame = {0};
    while (wire_receive(channel->fd, buffer)) {
        channel->is_stalled = false;
        while (wire_take(buffer, true, &frame))
            frame.serial ? take_reply(channel, &frame) : post(channel, &frame);
    }
    channel->is_closed = true;
    channel_wake(channel);
    post(channel, &(Frame){0});
    return NULL;
}

Channel *channel_open(ChannelFunc func, void *data, GError **error) {
    int fd = protocol_connect(SOCKET_BROKERS, error);
    if (fd < 0)
        return NULL;
    g_autoptr(Channel) channel = g_atomic_rc_box_new0(Channel);
    *channel = (Channel){
        .fd = fd, .func = func, .data = data, .pending = g_hash_table_new(NULL, NULL), .backlog = g_byte_array_new()};
    g_autoptr(GThread) reader = g_thread_try_new(NULL, read_frames, channel_ref(channel), error);
    if (!reader)
        channel_unref(channel);
    return reader ? g_steal_pointer(&channel) : NULL;
}

static void send_some(Channel *channel) {
    GByteArray *backlog = channel->backlog;
    ssize_t sent = send(channel->fd, backlog->data, backlog->len, MSG_NOSIGNAL | MSG_DONTWAIT);
    if (sent < 0 && errno != EAGAIN) {
        shutdown(channel->fd, SHUT_RDWR);
        sent = backlog->len;
    }
    g_byte_array_remove_range(backlog, 0, MAX(sent, 0));
}

static gpointer send_backlog(gpointer data) {
    g_autoptr(Channel) channel = data;
    for (bool is_drained = false; !is_drained;) {
        poll(&(struct pollfd){channel->fd, POLLOUT, 0}, 1, -1);
        SCOPED_LOCK(&channel->lock);
        send_some(channel);
        is_drained = channel->backlog->len == 0;
        g_cond_broadcast(&channel->drained);
    }
    return NULL;
}

/* It never waits, because workers send while they hold locks that others need. */
static void send_frame(Channel *channel, guint32 serial, const char *method, GVariant *tuple) {
    g_autoptr(GBytes) frame = wire_encode(serial, method, tuple);
    SCOPED_LOCK(&channel->lock);
    guint waiting = channel->backlog->len;
    if (serial || waiting < MAX_BACKLOG)
        g_byte_array_append(channel->backlog, g_bytes_get_data(frame, NULL), g_bytes_get_size(frame));
    if (waiting)
        return;
    send_some(channel);
    if (!channel->backlog->len)
        return;
    g_autoptr(GThread) sender = g_thread_try_new(NULL, send_backlog, channel_ref(channel), NULL);
    if (!sender) {
        shutdown(channel->fd, SHUT_RDWR);
        g_byte_array_set_size(channel->backlog, 0);
        channel_unref(channel);
    }
}

/* A stalled daemon is waited for once, and not by every call in turn. */
static gint64 deadline_of(const Channel *channel) {
    return g_get_monotonic_time() + (channel->is_stalled ? 0 : DAEMON_PATIENCE);
}

void channel_drain(Channel *channel) {
    gint64 deadline = deadline_of(channel);
    SCOPED_LOCK(&channel->lock);
    while (channel->backlog->len && g_cond_wait_until(&channel->drained, &channel->lock, deadline))
        continue;
}

void channel_send(Channel *channel, const char *method, GVariant *tuple) {
    send_frame(channel, 0, method, tuple);
}

Pending *channel_begin(Channel *channel, const char *method, GVariant *tuple) {
    Pending *pending = g_new0(Pending, 1);
    g_mutex_lock(&channel->lock);
    pending->serial = ++channel->last_serial ?: ++channel->last_serial;
    g_hash_table_insert(channel->pending, GUINT_TO_POINTER(pending->serial), pending);
    g_mutex_unlock(&channel->lock);
    send_frame(channel, pending->serial, method, tuple);
    return pending;
}

GVariant *channel_finish(Channel *channel, Pending *pending, const atomic_int *interrupted, GError **error) {
    gint64 deadline = deadline_of(channel);
    g_mutex_lock(&channel->lock);
    pending->interrupted = interrupted;
    for (bool in_time = true;
         in_time && !pending->reply.name && !channel_is_closed(channel) && !(interrupted && *interrupted != 0);) {
        if (interrupted)
            g_cond_wait(&pending->changed, &channel->lock);
        else
            in_time = g_cond_wait_until(&pending->changed, &channel->lock, deadline);
    }
    if (!interrupted && !pending->reply.name)
        channel->is_stalled = true;
    g_hash_table_remove(channel->pending, GUINT_TO_POINTER(pending->serial));
    g_mutex_unlock(&channel->lock);

    g_auto(Frame) reply = pending->reply;
    g_free(pending);
    if (reply.name && !reply.name[0])
        return g_steal_pointer(&reply.tuple);
    const char *message = DAEMON_SILENT;
    if (reply.name)
        g_variant_get(reply.tuple, "(^&ay)", &message);
    (void)fail(error, "%s", message);
    return NULL;
}
