/* `askfirst run`, as the command line sees it. */
#pragma once

#include "broker/client/daemon_link.h"
#include "broker/tty/relay.h"
#include "policy/rules/capability.h"

enum { EXIT_OWN_FAILURE = 125, EXIT_CANNOT_EXECUTE = 126, EXIT_NOT_FOUND = 127 };

typedef enum { PROMPT_AUTO, PROMPT_TERMINAL, PROMPT_DESKTOP } PromptPlace;

typedef struct {
    char **argv;
    char *agent, *project; /* each NULL for the default */
    GStrv profiles;
    GStrv allowed[KIND_DEVICE + 1]; /* by kind, as typed */
    GStrv kept_variables;
    GArray *kept_fds; /* of int */
    gboolean seal, no_ask;
    PromptPlace prompt;
    gint64 timeout; /* microseconds, or 0 */

    /* Starts showing the run's requests in its terminal. It is called only if the run asks there. */
    void (*start_prompter)(Relay *relay, DaemonLink *link);
} RunOptions;

/* Runs the command confined, and ends the process as the command ended. Returns only an exit status of its own. */
int broker_run(const RunOptions *options);
