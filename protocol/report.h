/* What a broker tells the daemon about its run's calls and limits, for the log and for each grant's last use. */
#pragma once

#include "policy/rules/capability.h"
#include "protocol/decider.h"
#include "protocol/party.h"

typedef enum {
    REPORT_DENIAL,
    REPORT_FIRST_USE, /* of a grant in this run */
    REPORT_LATER_USE, /* It keeps the grant from looking stale, and is not logged. */
    REPORT_SECRET,    /* one request, login or signature for which a credential was lent */
} ReportType;

/* A view: the strings belong to whoever filled it in. */
typedef struct {
    ReportType type;
    Kind kind;
    const char *target;
    const char *grant;   /* the ID of the one that decided, or NULL */
    const char *program; /* or NULL */
    Party party;
    const char *command; /* what the agent ran, without secrets; or NULL */
    const char *method;  /* of a request for which a secret was lent, or NULL */
    const char *path;    /* likewise; it has no query */
    Decider by;          /* of a denial */
    bool names_decider;  /* A broker of another release may name one that this one does not know, or none. */
    gint64 count;        /* of the calls that a denial stands for */
} Report;

/* One entry of the method Record, as a floating a{sv}. */
GVariant *report_to_variant(const Report *report);

/* The report's strings belong to `fields`. */
bool report_from_variant(GVariant *fields, Report *report, GError **error);

/* What a limit has done to a run. It is a view too. */
typedef struct {
    const char *limit;   /* as a flag, such as "--memory 4G" */
    const char *outcome; /* such as "command ended" */
    Party party;
    const char *command; /* the one that was ended, without secrets; or NULL */
    gint64 count;        /* of the times that it stands for */
} LimitReport;

/* The argument of the method RecordLimit, in the same two ways. */
GVariant *limit_report_to_variant(const LimitReport *report);
bool limit_report_from_variant(GVariant *fields, LimitReport *report, GError **error);
