/* One connection to the daemon. Any thread may call through it; a thread of its own reads the replies. */
#pragma once

#include "protocol/wire.h"

#include <stdatomic.h>

typedef struct Channel Channel;

/* Runs on the main loop, for a frame that is no reply, and with NULL once the connection has closed. */
typedef void (*ChannelFunc)(const Frame *frame, void *data);

Channel *channel_open(ChannelFunc func, void *data, GError **error);
Channel *channel_ref(Channel *channel);
void channel_unref(Channel *channel);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Channel, channel_unref)

bool channel_is_closed(const Channel *channel);

/* Floating tuples are consumed. The frame is dropped if the daemon is megabytes behind. */
void channel_send(Channel *channel, const char *method, GVariant *tuple);

/* Waits, for a few seconds at most, until all that was sent has left. */
void channel_drain(Channel *channel);

typedef struct Pending Pending;
Pending *channel_begin(Channel *channel, const char *method, GVariant *tuple);

/*
 * Returns the reply, or NULL. With `interrupted`, it waits until that is set and channel_wake() is called; without, for
 * a few seconds.
 */
GVariant *channel_finish(Channel *channel, Pending *pending, const atomic_int *interrupted, GError **error);
void channel_wake(Channel *channel);
