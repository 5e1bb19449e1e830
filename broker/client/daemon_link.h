/* The broker's connection to the daemon, and its copy of the run's grants. Any thread may use it. */
#pragma once

#include "policy/config/setup.h"
#include "protocol/protocol.h"

typedef struct DaemonLink DaemonLink;

/* Starts to register the a{sv} `run`. `on_stop` is called from the main loop when the user stops the run. */
DaemonLink *daemon_link_new(Setup *setup, GVariant *run, void (*on_stop)(void), GError **error);

/* Waits for that, and protects the daemon's directories in the setup. Nothing below may be used before. */
bool daemon_link_ready(DaemonLink *link, GError **error);

/*
 * A reference to the setup's rules and the grants as they are now. If those have changed and cannot be fetched, only
 * the denials remain; and if one of the changes was a deny, everything is denied.
 */
Policy *daemon_link_policy(DaemonLink *link, guint *generation);

/* The targets of the exec grants that outlast a run, as of the last daemon_link_policy(). */
GStrv daemon_link_lasting_programs(DaemonLink *link);

void daemon_link_set_floor(DaemonLink *link, const char *const *trees);

/* Waits for the user. Returns the daemon's outcome, or "unreachable", as an interned string. */
const char *daemon_link_ask(DaemonLink *link, GVariant *request, guint generation, const atomic_int *interrupted);

/* Ends the waits whose `interrupted` has been set. */
void daemon_link_wake(DaemonLink *link);

/* A method of protocol/wire.h. Floating arguments are consumed. The reply is NULL after any failure. */
GVariant *daemon_link_call(DaemonLink *link, const char *method, GVariant *arguments);
void daemon_link_send(DaemonLink *link, const char *method, GVariant *arguments);

/* Before exit: gives the daemon a few seconds to take what was sent. */
void daemon_link_drain(DaemonLink *link);

/* `func` gets the run's waiting requests, as aa{sv}, on the main loop whenever they change. */
void daemon_link_watch_requests(DaemonLink *link, void (*func)(GVariant *requests, void *data), void *data);

/* Answers one of those for the user. */
bool daemon_link_answer(DaemonLink *link, GVariant *arguments, GError **error);
