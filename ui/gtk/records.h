/* What the daemon lists besides requests. Each record is a view: its strings belong to its `fields`. */
#pragma once

#include "protocol/request.h"
#include "ui/overview/holdings.h"

typedef struct {
    GVariant *fields;
    const char *id;
    const char *agent;
} ListedRun;

/* A request that ended without an allow. */
typedef struct {
    GVariant *fields;
    Request *request;
    const char *outcome;
    gint64 ended;
} ListedMiss;

/* What an entry of the log says, as far as the window tells entries apart. */
typedef enum {
    ACTIVITY_NOT_SHOWN,
    ACTIVITY_RUN_STARTED,
    ACTIVITY_RUN_ENDED,
    ACTIVITY_REQUEST_TIMED_OUT,
    ACTIVITY_REQUEST_WITHDRAWN,
    ACTIVITY_REQUEST_ALLOWED,
    ACTIVITY_REQUEST_DENIED,
    ACTIVITY_CALL_DENIED,
    ACTIVITY_GRANT_USED,
    ACTIVITY_ALLOW_ADDED,
    ACTIVITY_DENY_ADDED,
    ACTIVITY_ALLOW_REVOKED,
    ACTIVITY_DENY_REVOKED,
} Activity;

typedef struct {
    GVariant *fields;
    Activity activity;
    gint64 time;
    const char *agent;   /* or NULL */
    const char *project; /* or NULL */
    const char *target;  /* or NULL */
    Kind kind;           /* of the target */
    gint64 count;        /* of the calls that the entry stands for, or 0 */
    bool is_shut;        /* It is encrypted, and its key is not in the keyring. */
} LogEntry;

/* Each reads the daemon's aa{sv} into an array that owns its records. What this release cannot read is left out. */
GPtrArray *records_read_runs(GVariant *list);
GPtrArray *records_read_missed(GVariant *list);
GPtrArray *records_read_log(GVariant *list);

/* Each gives the record with this ID, which stays the array's; or NULL. */
const Request *records_find_request(const GPtrArray *requests, const char *id);
const ListedGrant *records_find_grant(const GPtrArray *grants, const char *id);
const ListedRun *records_find_run(const GPtrArray *runs, const char *id);
const ListedMiss *records_find_miss(const GPtrArray *missed, const char *id);
