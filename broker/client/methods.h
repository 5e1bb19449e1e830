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

/* Waits for the user, or until daemon_link_wake() finds `interruption` set. `generation` is that of the grants. */
AskResult daemon_ask(DaemonLink *link, const Request *request, guint generation, const atomic_int *interruption);

bool daemon_give_answer(DaemonLink *link, const Answer *answer, GError **error);

void daemon_report(DaemonLink *link, const Report *reports, size_t count);

/* The same, but it returns only when the daemon has logged them. */
void daemon_report_and_wait(DaemonLink *link, const Report *reports, size_t count);

/* Which names in /tmp and the like the agent has made in this project. Without a daemon, it has made none. */
void daemon_note_scratch(DaemonLink *link, const char *identity);
bool daemon_knows_scratch(DaemonLink *link, const char *identity);
