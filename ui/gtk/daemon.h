/* This process's connection to the daemon, and what the daemon last said. Each call connects first if need be. */
#pragma once

#include "protocol/answer.h"
#include "ui/gtk/records.h"

typedef struct {
    GPtrArray *requests; /* of Request */
    GPtrArray *grants;   /* of ListedGrant */
    GPtrArray *runs;     /* of ListedRun */
    GPtrArray *log;      /* of LogEntry: the latest, oldest first */
    GError *error;       /* why the lists are empty, or NULL */
} Snapshot;

/* Says that a person is looking. Calls `changed` now, and whenever the snapshot is new. */
void daemon_follow(void (*changed)(void));

const Snapshot *daemon_snapshot(void);

/* The requests that wait now, or NULL. */
GPtrArray *daemon_list_requests(GError **error);

bool daemon_answer(const Answer *answer, GError **error);

/* Both return the IDs of the live runs that the change does not reach, or NULL if they fail. */
GStrv daemon_add_grant(const Grant *grant, GError **error);
GStrv daemon_revoke(const char *id, GError **error);

/* Does not wait, since a run may take long to end. The outcome shows in the snapshot. */
void daemon_stop_run(const char *id);
