/* The seccomp programs and the dispatch array. Both are generated at build time from the rows in table.c. */
#pragma once

#include <linux/filter.h>
#include <stddef.h>

/* What a run's floor cannot do, and the filter has to make up for. A set of these selects a program. */
enum {
    LACKS_READ_FENCE = 1, /* the run is sealed */
    LACKS_TRUNCATE = 2,
    LACKS_SCOPES = 4,
    LACKS_SEND_FENCE = 8,
    LACKS_LIST_FENCE = 16, /* it is sealed for a rule, which unlike a secret can close a directory */
    FILTER_VARIANTS = 32,
};

typedef struct Call Call;
typedef long (*Handler)(Call *call);

/*
 * Two programs are stacked, since libseccomp cannot express "all but these arguments" in an allowlist. The first gives
 * ENOSYS to whatever the table does not name. The second traps and refuses.
 */
extern const struct sock_fprog filter_allowlist;
extern const struct sock_fprog filter_traps[FILTER_VARIANTS];

/* By system call number; NULL where the call is never trapped. */
extern const Handler filter_handlers[];
extern const size_t filter_handler_count;
