/* What a handler makes of a call. */
#pragma once

#include "base/base.h"

/* The kernel's own codes for a call that a signal interrupted. They are valid only while that signal is pending. */
enum { ERESTARTSYS = 512, ERESTARTNOINTR = 513 };

typedef enum {
    RESULT_RETURN,   /* the call returns `value`, which may be a negative errno */
    RESULT_ANSWERED, /* the handler has answered it already */
    RESULT_CONTINUE, /* the kernel is to carry it out, under the floor */
    RESULT_REFUSED,  /* the judge did not allow it; the call's refusal says more */
    RESULT_AGAIN,    /* the file system or the grants changed, so the call starts over */
} ResultType;

typedef struct {
    ResultType type;
    long value;
} Result;

/* A value, or a negative errno. */
static inline Result result_of(long value) {
    return (Result){RESULT_RETURN, value};
}

/* What a libc function has just returned. */
static inline Result result_of_libc(long value) {
    return result_of(negative_errno(value));
}

static inline Result result_answered(void) {
    return (Result){.type = RESULT_ANSWERED};
}

static inline Result result_continue(void) {
    return (Result){.type = RESULT_CONTINUE};
}

static inline Result result_refused(void) {
    return (Result){.type = RESULT_REFUSED};
}

static inline Result result_again(void) {
    return (Result){.type = RESULT_AGAIN};
}

/* Whether a step has gone well, so that the next may follow. */
static inline bool result_succeeded(Result result) {
    return result.type == RESULT_RETURN && result.value >= 0;
}
