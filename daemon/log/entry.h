/* An entry of the log: as the daemon describes it, and as it is stored. docs/audit.md lists the fields of each event.
 */
#pragma once

#include "policy/rules/capability.h"
#include "protocol/decider.h"
#include "protocol/party.h"
#include "protocol/run_info.h"

typedef enum {
    LOG_EVENT_START,
    LOG_EVENT_END,
    LOG_EVENT_CLEANUP, /* after a broker that was killed */
    LOG_EVENT_REQUEST,
    LOG_EVENT_ANSWER,
    LOG_EVENT_GRANT,
    LOG_EVENT_REVOKE,
    LOG_EVENT_USE,
    LOG_EVENT_SECRET,
    LOG_EVENT_DENIAL,
    LOG_EVENT_LIMIT,
    LOG_EVENT_PRUNE,
    LOG_EVENT_LOST,
    LOG_EVENT_ENCRYPT,
    LOG_EVENT_NO_ENCRYPT,
} LogEvent;

/* A view: nothing in it is owned. A field that does not apply is NULL or 0, which is why the enums are pointers. */
typedef struct {
    LogEvent event;
    const char *agent;
    const char *project;
    const char *run;
    const Kind *kind;
    const char *target;
    const char *path;
    const Verdict *verdict;
    const Scope *scope;
    gint64 expires;
    const Decider *by;
    const char *request;
    const char *grant;
    const char *program;
    const char *command; /* It is stored as it is, so it must have been scrubbed. */
    gint64 count;
    Party party;
    const char *method;
    const char *reason;
    const char *note;
} LogEntry;

/* An entry in the spelling of the table `log`, less its ID and hash. */
typedef struct {
    GStringChunk *strings; /* It owns those that are not static. */
    gint64 time;
    const char *event;
    const char *agent;
    const char *project;
    const char *run;
    const char *kind;
    const char *target;
    const char *path;
    const char *verdict;
    const char *scope;
    gint64 expires;
    const char *by;
    const char *request;
    const char *grant;
    const char *program;
    const char *command;
    gint64 count;
    const char *subject;
    const char *method;
    const char *reason;
    const char *note;
    const char *sealed;
} LogRow;

/*
 * The row for an entry, with the present time and without secrets. `run` may be NULL. If it is given, it stands in for
 * the entry's agent, project and run, and the secret values of its environment are left out too.
 */
LogRow *log_row_new(const LogEntry *entry, const RunInfo *run);
void log_row_free(LogRow *row);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(LogRow, log_row_free)

/* `text` without what looks like a secret, and without the secret values of `run`, which may be NULL. */
char *log_scrub(const char *text, const RunInfo *run);
