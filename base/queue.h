/* Bytes on their way to a descriptor that does not block, so that a slow reader never stalls the sender. */
#pragma once

#include "base/base.h"

typedef struct {
    int fd;
    GByteArray *bytes;
    guint watch;
    void (*on_progress)(void *data);
    void *data;
} Queue;

/* `on_progress` is called when the main loop has written some. It may be NULL. */
void queue_init(Queue *queue, int fd, void (*on_progress)(void *data), void *data);

void queue_clear(Queue *queue);

/* Writes what it can at once, and leaves the rest to the main loop. Bytes for a failed descriptor are dropped. */
void queue_add(Queue *queue, const void *bytes, size_t size);

/* The same for a caller with a loop of its own, which calls queue_write_some() when the descriptor has room. */
void queue_add_unwatched(Queue *queue, const void *bytes, size_t size);
void queue_write_some(Queue *queue);

/* Waits until all is written. */
void queue_flush(Queue *queue);
