/* Who or what gave a verdict: the "by" of the log and of a grant. */
#pragma once

#include "base/base.h"

typedef enum {
    /* The user, and where */
    DECIDER_COMMAND,
    DECIDER_TERMINAL,
    DECIDER_DIALOG,
    DECIDER_NOTIFICATION,

    /* A request that got no answer */
    DECIDER_TIMEOUT,
    DECIDER_NOBODY,      /* nobody could be asked */
    DECIDER_WITHDRAWN,   /* the call went away */
    DECIDER_BUSY,        /* too many requests were waiting */
    DECIDER_UNSAVED,     /* the user denied it, and that could not be stored */
    DECIDER_UNREACHABLE, /* the daemon was */
    DECIDER_NO_ASK,

    /* The judge */
    DECIDER_RULE,
    DECIDER_QUIET,
    DECIDER_PROTECTED,
    DECIDER_TOO_BROAD,
} Decider;

/* The spelling in the database, in JSON and on the wire. */
const char *decider_name(Decider decider);
bool decider_parse(const char *name, Decider *decider);

/* Reads the "by" that a client of the daemon may give, which is NULL for the command line. */
bool decider_parse_surface(const char *name, Decider *decider, GError **error);
