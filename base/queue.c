#include "base/queue.h"

#include <glib-unix.h>
#include <poll.h>

void queue_init(Queue *queue, int fd, void (*on_progress)(void *data), void *data) {
    *queue = (Queue){fd, g_byte_array_new(), 0, on_progress, data};
}

void queue_clear(Queue *queue) {
    g_clear_handle_id(&queue->watch, g_source_remove);
    g_byte_array_unref(queue->bytes);
}

static void write_some(Queue *queue) {
    ssize_t written = queue->bytes->len ? write(queue->fd, queue->bytes->data, queue->bytes->len) : 0;
    g_byte_array_remove_range(queue->bytes, 0, written >= 0 ? (guint)written : errno == EAGAIN ? 0 : queue->bytes->len);
    if (!queue->bytes->len)
        g_clear_handle_id(&queue->watch, g_source_remove);
}

static gboolean on_writable(int fd G_GNUC_UNUSED, GIOCondition condition, gpointer data) {
    Queue *queue = data;
    if (condition & G_IO_HUP)
        g_byte_array_set_size(queue->bytes, 0);
    write_some(queue);
    if (queue->on_progress)
        queue->on_progress(queue->data);
    return G_SOURCE_CONTINUE;
}

void queue_add(Queue *queue, const void *bytes, size_t size) {
    g_byte_array_append(queue->bytes, bytes, size);
    write_some(queue);
    if (queue->bytes->len && !queue->watch)
        queue->watch = g_unix_fd_add(queue->fd, G_IO_OUT | G_IO_HUP, on_writable, queue);
}

void queue_flush(Queue *queue) {
    while (queue->bytes->len && poll(&(struct pollfd){queue->fd, POLLOUT, 0}, 1, -1) > 0)
        write_some(queue);
}
