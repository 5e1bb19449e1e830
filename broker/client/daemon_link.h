/*
 * The broker's connection to the daemon. Any thread may call or send through it. A thread of its own reads the replies,
 * writes what the socket had no room for, and connects again, to a new daemon if need be, when the connection is lost.
 * It knows frames (protocol/wire.h), and nothing of what they mean.
 */
#pragma once

#include "protocol/wire.h"

#include <stdatomic.h>

typedef struct DaemonLink DaemonLink;

/* A call whose reply has not been collected yet. */
typedef struct PendingCall PendingCall;

/* Connects, and starts the daemon first if it is not running. The link lasts as long as the process. */
DaemonLink *daemon_link_new(GError **error);

/*
 * Has `func` called on the main loop with the tuple of each frame of that name which the daemon sends unasked, and with
 * NULL whenever the connection is lost.
 */
typedef void (*NoticeFunc)(GVariant *tuple, void *data);
void daemon_link_subscribe(DaemonLink *link, const char *name, NoticeFunc func, void *data);

/* In all that follows, `arguments` is a tuple or NULL, and is consumed if it is floating. */

/* Adds to what is sent first on every later connection, so that a new daemon learns of the run. */
void daemon_link_add_greeting(DaemonLink *link, const char *method, GVariant *arguments);

/* Sends a call that gets no reply. It never waits, and drops the call if the daemon is megabytes behind. */
void daemon_link_send(DaemonLink *link, const char *method, GVariant *arguments);

PendingCall *daemon_link_begin(DaemonLink *link, const char *method, GVariant *arguments);
bool daemon_link_has_ended(const PendingCall *call);

/*
 * Returns the reply, or NULL. With `interruption`, it waits until that is nonzero and daemon_link_wake() is called;
 * without, for a few seconds at most.
 */
GVariant *daemon_link_finish(DaemonLink *link, PendingCall *call, const atomic_int *interruption, GError **error);
void daemon_link_wake(DaemonLink *link);

/* Begins a call, and waits a few seconds at most for its reply. */
GVariant *daemon_link_call(DaemonLink *link, const char *method, GVariant *arguments, GError **error);

/* How often the link has connected again. Another daemon may know other grants. */
guint daemon_link_reconnections(const DaemonLink *link);

/* Before exit: gives the daemon a few seconds to take what was sent. */
void daemon_link_drain(DaemonLink *link);
