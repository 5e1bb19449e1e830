/* What a new run would be told, with no run: it gathers the facts as a broker does, and calls the same judge. */
#pragma once

#include "broker/call/call.h"
#include "policy/config/setup.h"

typedef struct {
    Outcome outcome; /* Its rule belongs to the policy. */
    char *asks_for;  /* what a prompt would be for, or NULL if there would be none */
} Preview;

void preview_clear(Preview *preview);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Preview, preview_clear)

/* Completes a setup as the launch of a run without flags would. */
void preview_prepare(Setup *setup);

/*
 * `policy` is the setup's, with any grants on top. `target` is in its stored form.
 *
 * The run is taken to have done nothing yet: it has made nothing in /tmp, looked up no name, and started no server, and
 * whatever it would connect to is there.
 */
bool preview_judge(const Setup *setup, const Policy *policy, Kind kind, const char *target, Preview *preview,
                   GError **error);

/* That is the agent's verdict. These two give a command's, or a server's. */
Subject preview_subject(const Setup *setup, Role role, const char *server);
bool preview_judge_as(const Subject *subject, const Policy *policy, Kind kind, const char *target, Preview *preview,
                      GError **error);
