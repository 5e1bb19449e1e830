/* The broker's connection to the daemon, and its copy of the run's grants. Any thread may use it. */
#pragma once

#include "daemon/client/protocol.h"
#include "policy/setup.h"

typedef struct Link Link;

/* Starts to register the a{sv} `run`. `on_stop` is called from the main loop when the user stops the run. */
Link *link_new(Setup *setup, GVariant *run, void (*on_stop)(void), GError **error);

/* Waits for that, and protects the daemon's directories in the setup. Nothing below may be used before. */
bool link_ready(Link *link, GError **error);

/*
 * A reference to the setup's rules and the grants as they are now. If those have changed and cannot be fetched, only
 * the denials remain; and if one of the changes was a deny, everything is denied.
 */
Policy *link_policy(Link *link, guint *generation);

/* The targets of the exec grants that outlast a run, as of the last link_policy(). */
GStrv link_lasting_programs(Link *link);

void link_set_floor(Link *link, const char *const *trees);

/* Waits for the user. Returns the daemon's outcome, or "unreachable", as an interned string. */
const char *link_ask(Link *link, GVariant *request, guint generation, const atomic_int *interrupted);

/* Ends the waits whose `interrupted` has been set. */
void link_wake(Link *link);

/* A method of daemon/client/wire.h. Floating arguments are consumed. The reply is NULL after any failure. */
GVariant *link_call(Link *link, const char *method, GVariant *arguments);
void link_send(Link *link, const char *method, GVariant *arguments);

/* Before exit: gives the daemon a few seconds to take what was sent. */
void link_drain(Link *link);

/* `func` gets the run's waiting requests, as aa{sv}, on the main loop whenever they change. */
void link_watch_requests(Link *link, void (*func)(GVariant *requests, void *data), void *data);

/* Answers one of those for the user. */
bool link_answer(Link *link, GVariant *arguments, GError **error);
