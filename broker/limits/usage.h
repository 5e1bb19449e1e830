/* Measures what a run's processes use, from /proc. The watcher and `askfirst ps` share it. */
#pragma once

#include "broker/kernel/census.h"

typedef struct {
    guint64 memory; /* at most: a page that several processes share counts for each */
    GTimeSpan cpu;  /* with that of the processes that have ended, and that a parent has waited for */
    guint processes;
    guint threads;
} RunUsage;

/* Brings each member's figures up to date, and adds them up. One that has been ended counts only with its CPU time. */
RunUsage usage_measure(pid_t broker, const GPtrArray *members);

/*
 * After that: sets each member's exact memory, in which a shared page counts in equal parts, and returns the sum. The
 * kernel walks the processes' pages for this, which takes milliseconds a gigabyte. Neither figure has cached files.
 */
guint64 usage_measure_exactly(const GPtrArray *members);

/* The same sort of memory, and the threads, of the whole computer. These cost next to nothing. */
RunUsage usage_of_computer(void);

/* The number on the line that starts with `label`, in one of the kernel's tables. 0 if there is none. */
guint64 usage_figure(const char *table, const char *label);
