/* Runs a command of the user's outside the run, where nothing that the run can write has a say in what it does. */
#pragma once

#include "broker/client/grant_cache.h"
#include "policy/rules/judge.h"

typedef struct {
    const Subject *subject;
    GrantCache *grants;
} Outside;

/* The launch environment, without each path in it that the run can write, such as a virtual environment on PATH. */
GStrv outside_environment(const Outside *outside);

/*
 * Runs a line of shell in the root directory, with `input`, and returns what it printed. Wipe that after use. This
 * waits for up to two minutes, since a password manager may ask the user. The error holds none of the command's output.
 */
char *outside_run(const Outside *outside, const char *command, const char *input, GError **error);
