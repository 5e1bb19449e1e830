/*
 * What a live run uses and is running, for `askfirst ps`. It is read from /proc by the process that asks, so it costs a
 * run nothing until then, and needs no answer from a broker that may be stopped or starved.
 */
#pragma once

#include "broker/limits/usage.h"

typedef struct {
    RunUsage usage; /* with the exact memory */
    char *running;  /* the latest command that is still there, without secrets; or NULL */
} Survey;

void survey_clear(Survey *survey);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Survey, survey_clear)

/* Without `has_commands`, each child of the run's first process stands for a command. */
Survey survey_run(pid_t broker, bool has_commands);
