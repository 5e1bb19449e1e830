/* The daemon's methods (protocol/wire.h), with types. Those that return something wait for the daemon. */
#pragma once

#include "broker/client/daemon_link.h"
#include "protocol/answer.h"
#include "protocol/report.h"
#include "protocol/request.h"
#include "protocol/run_info.h"

/* Registering is begun early, so that the broker can do other work while the daemon answers. */
typedef struct {
    GVariant *arguments;
    PendingCall *call;
} Registration;

Registration daemon_begin_register(DaemonLink *link, const RunInfo *run);

/* Returns the daemon's directories, the state directory first. */
GStrv daemon_finish_register(DaemonLink *link, Registration registration, GError **error);

/* Names the trees that the kernel lets the run read with nobody asked. */
void daemon_set_floor(DaemonLink *link, const char *const *trees);

/* A request that the daemon has been sent. It has to be finished. */
typedef struct {
    guint64 token;
    PendingCall *call;
} OpenRequest;

/* `generation` is that of the grants. */
OpenRequest daemon_begin_ask(DaemonLink *link, const Request *request, guint generation);

/* Whether the daemon has put it before the user, as against settling it at once. */
bool daemon_ask_waits(DaemonLink *link, OpenRequest request);

/* Waits for the user, or until daemon_link_wake() finds `interruption` set. */
AskResult daemon_finish_ask(DaemonLink *link, OpenRequest request, const atomic_int *interruption);

/* The user's note with a grant's deny, or with NULL for `grant` with a deny that left none. NULL if there is none. */
char *daemon_fetch_note(DaemonLink *link, const char *grant, Kind kind, const char *target);

bool daemon_give_answer(DaemonLink *link, const Answer *answer, GError **error);

void daemon_report(DaemonLink *link, const Report *reports, size_t count);

/* The same, but it returns only when the daemon has logged them. */
void daemon_report_and_wait(DaemonLink *link, const Report *reports, size_t count);

/* It never waits. A daemon of an earlier release logs nothing for it. */
void daemon_report_limit(DaemonLink *link, const LimitReport *report);

/* Which names in /tmp and the like the agent has made in this project. Without a daemon, it has made none. */
void daemon_note_scratch(DaemonLink *link, const char *identity);
bool daemon_knows_scratch(DaemonLink *link, const char *identity);
