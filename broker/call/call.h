/* One paused system call: reading its arguments, borrowing its descriptors, and answering it. */
#pragma once

#include "broker/broker.h"
#include "broker/trap/filter.h"

#include <limits.h>

/* The kernel's own codes for a call that a signal interrupted. They are valid only while that signal is pending. */
enum { ERESTARTSYS = 512, ERESTARTNOINTR = 513 };

/* What a handler returns besides a result. They lie below every errno, so `if (r < 0) return r` passes them on. */
enum {
    CALL_CONTINUE = -5000, /* the kernel carries it out, under the floor */
    CALL_ANSWERED,
    CALL_DENIED,   /* the call's need says what, for the log */
    CALL_QUESTION, /* the call's need is put to the user, and the handler runs again */
    CALL_AGAIN,    /* the file system changed under the handler */
};

/* The capability that a call lacks. */
typedef struct {
    Kind kind;
    char *target;        /* what an allow would cover */
    char *path;          /* what the call itself needs */
    char *guard;         /* the ask rule's target, which a wider grant does not lift; or NULL */
    const char *warning; /* or NULL */
    const char *by;      /* who denied it */
    const Rule *rule;    /* that denied it, owned by the call's policy; or NULL */
} Need;

/* Handles to the last caller, which a worker keeps from call to call. They die with that thread. */
typedef struct {
    pid_t tid;
    int pidfd, directory;
} Caller;

struct Call {
    Broker *broker;
    Caller *caller;
    guint64 id;
    pid_t tid;
    guint64 args[6];
    Policy *policy; /* as of `generation`; see call_policy() */
    guint generation;
    Need need;
    char *stranger; /* see scratch_allows() */
};

#define CALL_IS_REFUSED(r) ((r) == CALL_DENIED || (r) == CALL_QUESTION)

void need_clear(Need *need);
void caller_clear(Caller *caller);

/* The rules with the current grants. They stay the same until the handler returns. */
const Policy *call_policy(Call *call);

/* Whether the caller still waits. If so, all that was read by its thread ID was its own. */
bool call_is_live(const Call *call);

int call_read(const Call *call, guint64 address, void *buffer, size_t size);
int call_write(const Call *call, guint64 address, const void *buffer, size_t size);
int call_read_string(const Call *call, guint64 address, char *buffer, size_t size);

/* A duplicate of one of the caller's descriptors, or with AT_FDCWD a pin of its working directory. */
int call_take_fd(Call *call, int fd);

/* Gives this thread the caller's umask. */
int call_adopt_umask(const Call *call);

char *call_program(const Call *call);

void call_answer(const Call *call, long result);

/* Answers with `*fd`, which was opened with `flags`, and closes it. */
long call_answer_fd(const Call *call, int *fd, int flags);

/* Adds a close-on-exec copy of `fd` to the caller, which goes on waiting. Returns its number there. */
int call_add_fd(const Call *call, int fd);
