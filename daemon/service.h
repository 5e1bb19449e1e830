/* The daemon's state, and the runs that it knows. Everything here happens on the main loop's thread. */
#pragma once

#include "daemon/peer.h"
#include "daemon/store.h"
#include "protocol/protocol.h"

#include <gio/gio.h>

typedef struct {
    Store *store;
    atomic_uint *generation;
    GPtrArray *directories;              /* where the daemon keeps state and listens; the state directory comes first */
    GPtrArray *runs;                     /* of Run */
    GList *connections, *watchers;       /* on D-Bus; the second are those at which a person looks */
    guint announcement, expiry, pruning; /* GSource ids */
} Service;

typedef struct {
    Service *service;
    Peer *peer;
    GVariant *info; /* as registered; it owns the next three strings */
    const char *id, *agent, *project;
    gint64 timeout; /* microseconds, or 0 where the user gave none */
    GStrv floor;
    GPtrArray *requests; /* of WaitingRequest, oldest first */
    GHashTable *lapsed;  /* requests that got no answer lately, and are not put again yet */
    guint unanswered;    /* requests that ended so in the current minute, */
    gint64 minute_ends;  /* which ends then */
    GPtrArray *stoppers; /* StopRun calls that wait for the end */
} Run;

/* One call, over D-Bus or from a broker. */
typedef struct {
    Service *service;
    Run *run; /* the broker's run; set for all its calls but Register */
    GVariant *arguments;
    GDBusMethodInvocation *invocation; /* or NULL, and then: */
    Reply reply;
} Message;

/* Either answers, now or later, or fails with an error that becomes the answer. */
typedef bool (*Method)(const Message *message, GError **error);

static inline void invocation_fail(GDBusMethodInvocation *invocation, const GError *error) {
    g_autofree char *text = g_utf8_make_valid(error->message, -1);
    g_dbus_method_invocation_return_error_literal(invocation, G_DBUS_ERROR, G_DBUS_ERROR_FAILED, text);
}

/* Answers and yields true. `format` is that of a tuple, as for g_variant_new(). */
#define message_reply(message, ...)                                                                                    \
    ((message)->invocation ? g_dbus_method_invocation_return_value((message)->invocation, g_variant_new(__VA_ARGS__))  \
                           : reply_send((message)->reply, "", g_variant_new(__VA_ARGS__)),                             \
     true)
