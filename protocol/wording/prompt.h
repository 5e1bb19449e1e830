/*
 * The parts of a prompt, which every surface puts together in its own way. `target` is what the answer would apply to:
 * one of choices_of_request(). All results are safe to show, unless their comment says otherwise.
 */
#pragma once

#include "protocol/request.h"

/* The target that a prompt names at first. A port is named as a whole, and its answers say where they open it. */
const char *prompt_first_target(const Request *request);

/* "claude wants to delete the file ~/Documents/taxes.txt" */
char *prompt_summary(const Request *request, const char *target);

/* As words_title(). */
char *prompt_title(const Request *request, const char *target, bool *is_complete);

/* "change or delete anything in this folder": what an allow really gives. NULL if the summary says just that. */
const char *prompt_reach(const Request *request, const char *target);

/* The file that the call is about, if `target` is a folder around it; else NULL. It is not yet safe to show. */
const char *prompt_file(const Request *request, const char *target);

/* What the agent ran, or else the asking program's command line; or NULL. It is not yet safe to show. */
const char *prompt_command(const Request *request);

/* Whether the summary names a milder deed than an allow permits, so that the reach must stay in sight. */
bool prompt_understates(const Request *request);

/* How far a request has got, which decides the scopes that `askfirst allow` takes for it. */
typedef enum {
    STAGE_WAITING,
    STAGE_MISSED, /* Its run is still live. */
    STAGE_RUN_ENDED,
} RequestStage;

/* The option of `askfirst allow`, after a space, for the shortest scope that the request takes; or "". */
char *prompt_scope_option(const Request *request, RequestStage stage);

/* "askfirst allow ID --narrow": the command that allows no more than the prompt names at first. */
char *prompt_allow_command(const Request *request, RequestStage stage);
