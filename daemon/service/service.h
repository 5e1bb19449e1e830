/* The daemon's state, and the runs that it knows. Everything here happens on the main loop's thread. */
#pragma once

#include "daemon/client/protocol.h"
#include "daemon/service/store.h"

typedef struct {
    Store *store;
    atomic_uint *generation;
    GPtrArray *directories; /* where the daemon keeps state and listens; the state directory comes first */
    GPtrArray *runs;        /* of Run */
    GList *connections;
    guint announcement, expiry, pruning; /* GSource ids */
} Service;

typedef struct {
    Service *service;
    GDBusConnection *connection;
    GVariant *info; /* as registered; it owns the next four strings */
    const char *id, *agent, *project, *bus;
    gint64 timeout; /* microseconds, or 0 where the user gave none */
    gint64 pid;     /* of the broker */
    GStrv floor;
    GPtrArray *requests; /* of Request, oldest first */
    GHashTable *lapsed;  /* requests that got no answer lately, and are not put again yet */
    GPtrArray *stoppers; /* StopRun calls that wait for the end */
} Run;

/* One D-Bus call. */
typedef struct {
    Service *service;
    Run *run; /* the run on this connection; set for every Broker1 method but Register */
    GVariant *arguments;
    GDBusMethodInvocation *invocation;
} Message;

/* Either answers the invocation, now or later, or fails with an error that becomes the answer. */
typedef bool (*Method)(const Message *message, GError **error);

/* Answers and yields true. `format` is that of a tuple, as for g_variant_new(). */
#define message_reply(message, ...)                                                                                    \
    (g_dbus_method_invocation_return_value((message)->invocation, g_variant_new(__VA_ARGS__)), true)
