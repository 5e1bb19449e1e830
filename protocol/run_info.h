/* What a broker tells the daemon about its run when it registers. */
#pragma once

#include "base/base.h"

/* It owns its strings. */
typedef struct {
    char *id;
    char *agent;
    char *project;    /* or NULL */
    char *repository; /* where the project's grants are kept; see project_repository() */
    GStrv argv;
    GStrv secrets;  /* values to leave out of the log */
    char *withheld; /* the names of the variables that the run did not get, separated by spaces; or NULL */
    gint64 started; /* microseconds since the epoch */
    gint64 timeout; /* of a request, in microseconds; 0 where the user gave none */
    bool has_commands;
    bool takes_packed_grants;

    /* Where the user is asked */
    bool asks_in_terminal;
    char *bus;     /* the desktop's, or NULL */
    GStrv display; /* a dialog's variables, as NAME=VALUE or as a NAME to unset; NULL without a display */

    /* What a broker that is killed leaves behind. A broker of release 0.1.0 gives neither. */
    char *temporary; /* the run's TMPDIR, or NULL */
    gint64 label;    /* the hard RLIMIT_LOCKS that every process of the run inherits, or 0 */
} RunInfo;

void run_info_free(RunInfo *info);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(RunInfo, run_info_free)

/* A floating a{sv}. */
GVariant *run_info_to_variant(const RunInfo *info);
RunInfo *run_info_from_variant(GVariant *fields, GError **error);
