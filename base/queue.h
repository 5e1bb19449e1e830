/* Bytes on their way to a descriptor that does not block, so that a slow reader never stalls the main loop. */
#pragma once

#include "base/base.h"

typedef struct {
    int fd;
    GByteArray *bytes;
    guint watch;
    void (*on_progress)(void *data);
    void *data;
} Queue;

/* `on_progress` may be NULL. */
void queue_init(Queue *queue, int fd, void (*on_progress)(void *data), void *data);

void queue_clear(Queue *queue);

/* Writes what it can at once. Bytes for a descriptor that has failed are dropped. */
void queue_add(Queue *queue, const void *bytes, size_t size);

/* Waits until all is written. */
void queue_flush(Queue *queue);
