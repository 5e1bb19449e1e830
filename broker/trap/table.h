/* Everything that a run may ask of the kernel. Calls go by name, so one table serves every architecture. */
#pragma once

#include "broker/trap/filter.h"

#include <seccomp.h>

typedef enum {
    ROW_END,
    ROW_ONLY,   /* the call exists only with the arguments of one such row */
    ROW_TRAP,   /* pause it, and call handle_HANDLER */
    ROW_REFUSE, /* answer with an errno */
} RowAction;

/* With arguments that no TRAP or REFUSE row matches, a call goes to the kernel. */
typedef struct {
    RowAction action;
    const char *call;
    const char *handler;
    int error;
    unsigned when; /* LACKS_*, or 0 for every run */
    struct scmp_arg_cmp arguments[3];
} Row;

extern const Row table_rows[];

/* Separated by spaces: the calls that go to the kernel whatever their arguments. */
extern const char table_passed[];
