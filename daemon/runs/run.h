/* One live run. It lasts as long as its broker's connection. */
#pragma once

#include "daemon/requests/queue.h"

typedef struct {
    RunInfo *info; /* without its argv */
    char *command; /* that argv as one line, without secrets */
    Peer *broker;
    GStrv floor; /* the trees that the kernel lets it read; NULL until its command is about to start */
    RequestQueue *requests;
    GArray *stop_replies; /* of Reply: the StopRun calls that wait for its end */
} Run;

/* Takes `info`. The caller sets `requests`, and closes that before it frees the run. */
Run *run_new(RunInfo *info, Peer *broker);

/* Answers the StopRun calls too. */
void run_free(Run *run);

/* Tells the broker to end the run. `reply` is answered once it has. */
void run_stop(Run *run, Reply reply);

/* An entry of ListRuns, as a floating a{sv}. */
GVariant *run_to_variant(const Run *run);

/* Whether the run's floor, which is fixed at its launch, keeps open what a new deny is meant to close. */
bool run_escapes_deny(const Run *run, const Grant *deny);

/* The same for the end of an allow. */
bool run_keeps_allow(const Run *run, const Grant *allow);
