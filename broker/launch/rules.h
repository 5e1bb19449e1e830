/* The rules that a run starts with: its setup, and what its command line adds. */
#pragma once

#include "broker/launch/options.h"
#include "policy/config/setup.h"
#include "policy/rules/judge.h"

/* `program` is the absolute path of the command. */
Setup *rules_for_run(const RunOptions *options, const char *program, GError **error);

/* Lets a run start the programs that askfirst gives it. */
void rules_allow_helpers(Setup *setup);

/* Tells the user of the rules that do not apply, from the note `*said` on, and moves that on. */
void rules_say_notes(const Setup *setup, guint *said);

/* Its strings belong to the setup. */
Subject rules_subject(const Setup *setup);
