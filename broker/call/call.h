/* One paused system call: reading its arguments, borrowing its descriptors, and answering it. */
#pragma once

#include "broker/call/commands.h"
#include "broker/call/result.h"
#include "broker/call/version.h"
#include "policy/rules/judge.h"
#include "protocol/deed.h"

#include <limits.h>

/* The descriptors through which the broker serves all calls of a run. */
typedef struct {
    int fd;      /* the seccomp listener */
    int root;    /* a pin of "/" */
    int own_fds; /* the broker's /proc/self/fd, through which a pinned object is named and opened */
} Listener;

/* Whether the run has no process left. Unlike a listing of /proc, this cannot miss one that is forking. */
bool listener_is_deserted(const Listener *listener);

/* Handles to a thread of the run, which die with it. */
typedef struct {
    pid_t tid;
    int pidfd;
    int directory; /* its folder in /proc */
} Caller;

/* A worker keeps a few from call to call, since a program's threads take turns. */
typedef struct {
    Caller by_tid[8];
} Callers;

/* Why the judge did not allow a call. */
typedef struct {
    char *target;        /* what the call needs; NULL if nothing was refused */
    char *host;          /* for a connection by name, that name without the port; else NULL */
    char *unit;          /* what an allow should cover, where whoever asks knows best; else NULL */
    const char *warning; /* for the prompt, likewise */
    Outcome outcome;     /* Its rule belongs to the call's policy. */
    bool is_routine;     /* Programs meet it all the time and do without, so it is not logged. */

    /* For the prompt, as in a Request. */
    Deed deed;
    char *destination;
    char *node;
} Refusal;

/* How a call's path is looked up. */
typedef struct {
    guint64 restrictions; /* openat2's RESOLVE_* flags */
    int dirfd;            /* where those start from; set only with them */

    /* The kernel might end elsewhere: the call's flags can still change, or the path led through an image. */
    bool is_brokers_alone;
} PathLookup;

/* What one pass of a handler found. A call that starts over starts with none of it. */
typedef struct {
    Policy *policy; /* as it was when the pass began */
    guint generation;
    PathLookup lookup;
    Refusal refusal;
    Proposal proposal;     /* the content that the judge was told of; its path is NULL if there was none */
    char *unknown_scratch; /* the identity of a name in /tmp that only the daemon can know the owner of, or NULL */

    /* See broker/guards/drafts.h. */
    char *missing_name; /* the last name of a path that led nowhere, or NULL */
    bool meets_draft;   /* The call's result depends on a draft that waits for the user. */

    /* See claims.h. */
    guint64 releases_seen;
    guint claims;
    char *contested_path; /* one that could not be claimed, or NULL */
} Pass;

/* Who made a call that has returned long ago, and whose work the broker completes. */
typedef struct {
    char *program; /* or NULL */
    GStrv parents;
    Actor actor;
} Author;

typedef struct {
    const Listener *listener;
    const Author *author; /* If this is set, nobody waits for the call, and only it, the listener and the pass count. */
    Callers *callers;
    guint64 id;
    pid_t tid;
    Actor actor; /* Read it through call_actor(). */
    int number;
    guint64 args[6];
    Pass pass;
} Call;

void refusal_clear(Refusal *refusal);
void pass_clear(Pass *pass);
void callers_init(Callers *callers);
void callers_clear(Callers *callers);

Author author_of_thread(pid_t tid);
Author call_author(const Call *call);
void author_clear(Author *author);

/* Who made the call: the agent, or which command. It belongs to the call, or to its author. */
const Actor *call_actor(const Call *call);

/* Whether the caller still waits. If so, all that was read by its thread ID was its own. */
bool call_is_live(const Call *call);

/* These and the other functions that return an int give a negative errno on failure. */
int call_read(const Call *call, guint64 address, void *buffer, size_t size);
int call_write(const Call *call, guint64 address, const void *buffer, size_t size);
int call_read_string(const Call *call, guint64 address, char *buffer, size_t size);

/* The arguments or variables of an exec, each cut to less than PATH_MAX bytes. NULL if unreadable or too many. */
GStrv call_read_strings(const Call *call, guint64 address);

/* A duplicate of one of the caller's descriptors, or with AT_FDCWD a pin of its working directory. */
int call_take_fd(Call *call, int fd);

/* Gives this thread the caller's umask. */
int call_adopt_umask(const Call *call);

/* The caller's program, or NULL. */
char *call_program(const Call *call);

/* The programs above it, nearest first. */
GStrv call_parents(const Call *call);

/* `value` may be a negative errno. */
void call_answer(const Call *call, long value);

/* Lets the kernel carry the call out. Only dispatch.c does this, once it has checked that it may. */
void call_continue(const Call *call);

/* Hands the caller `fd`, which was opened with `flags`, and closes it. A negative `fd` is the call's errno. */
Result call_return_fd(const Call *call, int fd, int flags);

/* Adds a close-on-exec copy of `fd` to the caller, which goes on waiting. Returns its number there. */
int call_add_fd(const Call *call, int fd);

/* Waits until the broker has closed its own copy of every descriptor that it has handed over. */
void call_await_handovers(void);
