/*
 * The agent's own installation: the programs that its children may run and still be the agent. It is what the first
 * process runs, with that program's npm package, and what the profiles name.
 */
#pragma once

#include "broker/call/target.h"
#include "broker/exec/program.h"
#include "policy/config/setup.h"

/* An exec that is about to be made. */
typedef struct {
    Call *call;
    const Target *file;
    const Program *program;

    /* Addresses in the caller */
    guint64 argv;
    guint64 envp;
} Start;

typedef struct Installation Installation;

Installation *installation_new(const Setup *setup);

/* For each exec of the agent's first process. What that ran before no longer counts. */
void installation_follow(Installation *installation, const Start *start);

/* For an exec of any other process of the agent's. */
bool installation_has(Installation *installation, const Start *start);

/* Whether a command could have the same exec lead to another program, by replacing a symlink on its way. */
bool start_could_be_redirected(const Start *start);
