/*
 * Where the agent ends and a command begins. An exec of the agent's that leaves its installation is restarted on
 * askfirst-command, which comes back here for its label, its Landlock ruleset, and its variables.
 */
#pragma once

#include "broker/exec/command_environment.h"
#include "broker/exec/installation.h"
#include "broker/judge/access.h"

typedef struct Boundary Boundary;

/* For a run of two subjects. It takes `variables`. */
Boundary *boundary_new(const Setup *setup, const Access *access, CommandEnvironment *variables, GError **error);

/* Has every process count as the agent's until one starts a program of this name, and is its first from then on. */
void boundary_await_agent(Boundary *boundary, const char *name);

/* An exec by one of the agent's processes. */
typedef struct {
    Start start;
    pid_t pid;
    const char *path; /* one that still leads to the program after an exec; NULL if it has none */
    int fd;           /* the program, open for reading; or a negative errno */
} AgentExec;

/* Whether the process stays the agent's. If that is its first process, this notes the program. */
bool boundary_stays_inside(Boundary *boundary, const AgentExec *exec);

/* Notes that the process is to become a command. Returns the image to restart its exec on, borrowed; or an errno. */
int boundary_prepare_command(Boundary *boundary, const AgentExec *exec);

/* Notes that the process will execute this many images on its way to one of the agent's own programs. */
void boundary_expect_images(Boundary *boundary, pid_t pid, int count);

/* Whether the process's exec of a memfd is one that the two above have announced. Each counts once. */
bool boundary_take_image(Boundary *boundary, pid_t pid);

/* For the request of askfirst-command. */
Result boundary_enter(Boundary *boundary, Call *call);
