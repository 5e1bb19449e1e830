/* Everything that a run may ask of the kernel. Calls go by name, so one table serves every architecture. */
#pragma once

#include "broker/kernel/lacks.h"
#include "broker/trap/continuing.h"

#include <seccomp.h>

enum { MAX_CONDITIONS = 3 };

typedef enum {
    ROW_END,
    ROW_ONLY,   /* the call exists only with the arguments of one such row */
    ROW_TRAP,   /* pause it, and call its handler */
    ROW_REFUSE, /* answer with an errno */
} RowAction;

/* Who takes a trapped call. All rows of one call have the same. */
typedef struct {
    const char *family; /* a member of Families */
    const char *name;   /* of the function, without its "handle_" */
    Continuing may_continue;
} RowHandler;

/* With arguments that no TRAP or REFUSE row matches, a call goes to the kernel. */
typedef struct {
    RowAction action;
    const char *call;
    RowHandler handler;
    int error;
    unsigned when; /* the LACKS_* that a run's floor must have for this row to count; 0 for every run */
    struct scmp_arg_cmp conditions[MAX_CONDITIONS];
} Row;

extern const Row table_rows[];

/* Separated by spaces: the calls that go to the kernel whatever their arguments. */
extern const char table_passed[];
