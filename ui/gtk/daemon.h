/* This process's connection to the daemon, and what the daemon last said. Each call connects first if need be. */
#pragma once

#include "protocol/answer.h"
#include "ui/gtk/records.h"

typedef struct {
    GPtrArray *requests; /* of Request */
    GPtrArray *missed;   /* of ListedMiss */
    GPtrArray *grants;   /* of ListedGrant */
    GPtrArray *runs;     /* of ListedRun */
    GPtrArray *log;      /* of LogEntry: the latest, oldest first */
    GError *error;       /* why the lists are empty, or NULL */
} Snapshot;

/* Says that a person is looking. Another thread fetches each snapshot, and the main loop then calls `changed`. */
void daemon_follow(void (*changed)(void));

const Snapshot *daemon_snapshot(void);

/* The requests that wait now, or NULL. */
GPtrArray *daemon_list_requests(GError **error);

bool daemon_answer(const Answer *answer, GError **error);
bool daemon_allow_missed(const Answer *answer, GError **error);

/* Returns the IDs of the live runs that the change does not reach, or NULL if it fails. */
GStrv daemon_add_grant(const Grant *grant, GError **error);

/* Does not wait, since a run may take long to end. The outcome shows in the snapshot. */
void daemon_stop_run(const char *id);
