#include "base/queue.h"

#include <glib-unix.h>
#include <poll.h>

void queue_init(Queue *queue, int fd, void (*on_progress)(void *data), void *data) {
    *queue = (Queue){.fd = fd, .bytes = g_byte_array_new(), .on_progress = on_progress, .data = data};
}

void queue_clear(Queue *queue) {
    g_clear_handle_id(&queue->watch, g_source_remove);
    g_byte_array_unref(queue->bytes);
}

void queue_write_some(Queue *queue) {
    GByteArray *bytes = queue->bytes;
    if (bytes->len > 0) {
        ssize_t written = write(queue->fd, bytes->data, bytes->len);
        if (written >= 0)
            g_byte_array_remove_range(bytes, 0, written);
        else if (errno != EAGAIN)
            g_byte_array_set_size(bytes, 0);
    }

    if (bytes->len == 0)
        g_clear_handle_id(&queue->watch, g_source_remove);
}

static gboolean on_writable(int fd G_GNUC_UNUSED, GIOCondition condition, gpointer data) {
    Queue *queue = data;
    if (condition & G_IO_HUP)
        g_byte_array_set_size(queue->bytes, 0);
    queue_write_some(queue);

    if (queue->on_progress)
        queue->on_progress(queue->data);
    return G_SOURCE_CONTINUE;
}

void queue_add_unwatched(Queue *queue, const void *bytes, size_t size) {
    g_byte_array_append(queue->bytes, bytes, size);
    queue_write_some(queue);
}

void queue_add(Queue *queue, const void *bytes, size_t size) {
    queue_add_unwatched(queue, bytes, size);

    if (queue->bytes->len > 0 && !queue->watch)
        queue->watch = g_unix_fd_add(queue->fd, G_IO_OUT | G_IO_HUP, on_writable, queue);
}

void queue_flush(Queue *queue) {
    while (queue->bytes->len > 0) {
        struct pollfd room = {.fd = queue->fd, .events = POLLOUT};
        if (poll(&room, 1, -1) <= 0)
            return;

        queue_write_some(queue);
    }
}
