/* The kernel's tables in /proc and in a cgroup. A process chooses its own name in them, and gains nothing by that. */
#include "broker/kernel/process.h"
#include "broker/limits/usage.h"
#include "tests/fuzz/fuzz.h"

#include <sys/prctl.h>

typedef struct {
    ProcessStatus status;
    ProcessTimes times;
    dev_t terminal;
} Seen;

static Seen look_under_name(const char *name) {
    g_assert_no_errno(prctl(PR_SET_NAME, name));

    Seen seen = {.terminal = process_terminal(getpid())};
    g_assert_cmpint(process_status(getpid(), &seen.status), ==, 0);
    g_assert_cmpint(process_times(getpid(), &seen.times), ==, 0);
    return seen;
}

static void check_name(const char *name) {
    static Seen plain;
    if (plain.status.tgid == 0)
        plain = look_under_name("plain");

    Seen seen = look_under_name(name);
    g_assert_true(seen.status.state == 'R');
    g_assert_cmpint(seen.status.tgid, ==, getpid());
    g_assert_cmpint(seen.status.parent, ==, getppid());
    g_assert_cmpint(seen.status.group, ==, getpgrp());
    g_assert_cmpint(seen.status.filters, ==, plain.status.filters);
    g_assert_cmpuint(seen.status.umask, ==, plain.status.umask);
    g_assert_cmpuint(seen.times.started, ==, plain.times.started);
    g_assert_cmpuint(seen.terminal, ==, plain.terminal);
}

/* A label counts only at the start of a line. */
static void check_figure(const char *text) {
    g_autofree char *line = g_strdelimit(g_strdup(text), "\n", ' ');
    g_autofree char *table = g_strconcat("Name:\t", line, "\nRssAnon:\t  42 kB\n", text, NULL);
    g_assert_cmpuint(usage_figure(table, "RssAnon:"), ==, 42);
}

int LLVMFuzzerTestOneInput(const guint8 *data, size_t size) {
    g_autofree char *text = fuzz_text(data, size);
    check_name(text);
    check_figure(text);
    return 0;
}
