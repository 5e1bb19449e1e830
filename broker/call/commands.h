/*
 * Tells the agent's processes from its commands. Each process carries a label, its hard RLIMIT_LOCKS, which it inherits
 * and which only the broker changes: the upper half names the run, and the lower half the agent or one command.
 *
 * There is one table for the broker's process. Without commands_enable(), every thread is the agent's.
 */
#pragma once

#include "policy/rules/judge.h"

#include <sys/types.h>

/* The lower half of the agent's label. A command's is its number, so that no process can raise itself to this. */
#define LABEL_AGENT G_MAXUINT32

/* A program that the agent started, and everything under it. It is counted, and does not change. */
typedef struct {
    guint32 number;     /* from 1, in the order of their starts */
    pid_t pid;          /* of its first process, which may have ended */
    GStrv argv;         /* as the agent gave it. It is the run's own text, and may hold secrets. */
    const char *server; /* the name of the [server] that it is, or NULL */

    /* What its standard error was when it started; both are 0 if that was closed. */
    dev_t error_device;
    ino_t error_inode;
} Command;

Command *command_ref(Command *command);
void command_unref(Command *command);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Command, command_unref)

/* Who a thread acts for. One that is all zeros is a command of which nothing is known, and has the fewest rights. */
typedef struct {
    Role role;
    Command *command; /* a reference; NULL for the agent, and for a command that is unknown */
    guint32 number;   /* of the command, even of one that the broker has forgotten; else 0 */
} Actor;

/* A thread that is gone, or is none of the run's, gives an unknown command. */
Actor actor_of_thread(pid_t tid);
Actor actor_copy(const Actor *actor);
void actor_clear(Actor *actor);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Actor, actor_clear)

/* What one of the run's processes is to an actor. To the agent, each is its own. */
typedef enum { RELATION_OWN, RELATION_OTHER_COMMAND, RELATION_AGENT } Relation;
Relation actor_relation(const Actor *actor, pid_t pid);

/* The run's subject, as this actor. */
Subject actor_subject(const Actor *actor, const Subject *run);

/* Makes this a run of two subjects, before it starts. `label` is the agent's, and `first` its first process. */
void commands_enable(gint64 label, pid_t first);
bool commands_are_enabled(void);

/* The agent's first process. That is the run's, unless a package runner such as npx starts the agent. */
pid_t commands_first_process(void);
void commands_set_first_process(pid_t pid);

/* Has `func` called, with no lock held, when a command has its label and has yet to run. Comes before any command.
 */
typedef void (*BeginFunc)(Command *command, const void *data);
void commands_on_begin(BeginFunc func, const void *data);

/* Labels one of the agent's processes as a new command. Takes `argv`. Returns 0 or an errno. */
int commands_begin(pid_t pid, GStrv argv, const char *server);
