/* The seccomp programs and the dispatch array. Both are generated at build time from the rows in table.c. */
#pragma once

#include "broker/exec/exec.h"
#include "broker/net/network.h"
#include "broker/trap/continuing.h"
#include "broker/trap/ipc.h"
#include "broker/trap/prctl.h"
#include "broker/trap/processes.h"
#include "broker/trap/unavailable.h"

#include <linux/filter.h>

/*
 * Two programs are stacked, since libseccomp cannot express "all but these arguments" in an allowlist. The first gives
 * ENOSYS to whatever the table does not name. The second traps and refuses, and is chosen by what the floor lacks.
 */
extern const struct sock_fprog filter_allowlist;
extern const struct sock_fprog filter_traps[LACKS_COMBINATIONS];

/* What each family of handlers works with. A row of the table names its family, and its handler gets only that. */
typedef struct {
    const Files *files;
    const Network *network;
    const Programs *programs;
    Processes *processes;
    Ipc *ipc;
    const Unavailable *unavailable;
    const Prctls *prctls;
} Families;

typedef struct {
    const char *name;
    Result (*handle)(const Families *families, Call *call);
    Continuing may_continue;
} Trap;

/* By system call number. One that is never trapped has no handler. */
extern const Trap filter_handlers[];
extern const size_t filter_handler_count;
