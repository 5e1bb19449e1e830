/* The environment of a program that the broker runs outside the run. Nothing that the run can write has a say in it. */
#pragma once

#include "broker/client/grant_cache.h"
#include "policy/rules/judge.h"

/* Names the run. It comes before any thread could start such a program, and warns of what cannot be kept out. */
void outside_environment_init(const Subject *run_subject, GrantCache *run_grants);

/* The launch environment, without each path in it that the run can write now, such as a project's .venv on PATH. */
GStrv outside_environment(void);

/* Whether the run can write what an absolute path leads to, or make the path lead elsewhere. */
bool outside_run_controls(const Policy *policy, const char *path);
