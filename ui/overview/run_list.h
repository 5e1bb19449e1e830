/* The live and past runs, put together from the daemon, its log and the undo store. This waits for all three. */
#pragma once

#include "protocol/client.h"
#include "ui/unseal/unsealer.h"

enum { RUN_COUNT_UNKNOWN = -1 };

typedef struct {
    char *id;
    char *agent;
    char *project; /* or NULL */
    char *command; /* or NULL */
    gint64 started;
    gint64 ended;   /* or 0 */
    gint64 changes; /* as askfirst changes lists them; unknown where the undo data is damaged or has expired */
    gint64 denials; /* the different things that it was denied, quiet denials aside; unknown once the log forgets it */
    bool is_live;
    bool is_saved; /* The undo store has it. */
    bool is_shut;  /* Its entry in the log is encrypted, and the key is not at hand. */
} RunSummary;

typedef struct {
    const char *project; /* or NULL */
    guint most;          /* 0: all */
} RunQuery;

/* It remembers the counts of changes, which are slow to find, from one list to the next. One thread uses it at a time.
 */
typedef struct RunLister RunLister;

/* The unsealer must outlive it. */
RunLister *run_lister_new(Unsealer *unsealer);
void run_lister_free(RunLister *lister);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(RunLister, run_lister_free)

/* An array of RunSummary, the newest first. */
GPtrArray *run_lister_list(RunLister *lister, GDBusConnection *daemon, const RunQuery *query, GError **error);
