/* Fetches the log's entries from the daemon and prints them, oldest first. */
#pragma once

#include "policy/rules/capability.h"
#include "ui/unseal/unsealer.h"

/* Which entries to print. All zeros is all of them. A view: the strings belong to whoever filled it in. */
typedef struct {
    const char *agent;
    const char *project;
    const char *run;
    const char *event;
    bool has_kind;
    Kind kind;
    bool has_verdict;
    Verdict verdict;
    gint64 since;  /* microseconds since the epoch */
    gint64 latest; /* only this many, from the end of those that match */
} LogFilter;

/* Prints up to the present end of the log. It fails afterwards if an encrypted entry stayed shut. */
bool log_print(const LogFilter *filter, Unsealer *unsealer, bool json, GError **error);

/* Goes on printing entries as they come, and returns only on failure. It outlasts a restart of the daemon. */
bool log_follow(const LogFilter *filter, Unsealer *unsealer, bool json, GError **error);
