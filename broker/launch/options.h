/* What the command line says about a run. */
#pragma once

#include "broker/client/daemon_link.h"
#include "broker/tty/relay.h"
#include "policy/config/run_limits.h"
#include "policy/rules/capability.h"

enum {
    EXIT_WAS_DENIED = 123,
    EXIT_OUT_OF_TIME = 124,
    EXIT_OWN_FAILURE = 125,
    EXIT_CANNOT_EXECUTE = 126,
    EXIT_NOT_FOUND = 127,
};

/* The kinds up to this one can be allowed by a flag. */
enum { LAST_FLAG_KIND = KIND_SECRET };

typedef enum { PROMPT_AUTO, PROMPT_TERMINAL, PROMPT_DESKTOP } PromptPlace;

typedef struct {
    char **argv;
    char *agent;   /* or NULL for the default */
    char *project; /* likewise */
    GStrv profiles;
    GStrv allowed[LAST_FLAG_KIND + 1]; /* by kind, as typed */
    GStrv kept_variables;
    GArray *kept_fds; /* of int */
    gboolean seal;
    gboolean no_ask;
    gboolean strict; /* then no_ask is set too */
    PromptPlace prompt;
    gint64 timeout; /* microseconds, or 0 */
    Limits limits;

    /* Starts showing the run's requests in its terminal. It is called only if the run asks there. */
    void (*start_prompter)(Relay *relay, DaemonLink *link);
} RunOptions;
