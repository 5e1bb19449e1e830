/* What a whole run may use: the flags --memory, --cpus, --processes and --time, and the keys of [limit]. */
#pragma once

#include "base/base.h"

typedef enum {
    LIMIT_MEMORY,    /* in bytes */
    LIMIT_CPUS,      /* in microseconds of CPU time a second */
    LIMIT_PROCESSES, /* Each thread counts as one, as it does for the kernel. */
    LIMIT_TIME,      /* in microseconds */
    LIMIT_KINDS,
} LimitKind;

/* 0 is no limit. */
typedef struct {
    gint64 of[LIMIT_KINDS];
} Limits;

/* The flag without its dashes, which is also the key. */
const char *limit_name(LimitKind kind);

/* The amount is above zero. The error says what to give, and leaves it to the caller to say where. */
bool limit_parse(LimitKind kind, const char *text, gint64 *amount, GError **error);

/* An amount as a person would write it, such as 1.5G or 1h30m. */
char *limit_format(LimitKind kind, gint64 amount);

/* Takes a line of [limit]. Of several for one key the lowest holds, so no file can raise what another has set. */
bool limits_read_key(Limits *limits, const char *key, const char *text, GError **error);

/* Puts each limit that `flags` has in the place of the files' own. */
void limits_override(Limits *limits, const Limits *flags);
