#include "broker/report/limit_notices.h"

#include "broker/client/methods.h"
#include "broker/kernel/process.h"
#include "broker/report/quotes.h"
#include "broker/report/telling.h"
#include "protocol/wording/words.h"

#include <poll.h>

enum {
    MAX_LINES = 5,
    MAX_COMMAND_LENGTH = 120,

    /* A command that is started and ended in a loop all night must not push everything else out of the log. */
    MAX_ENTRIES = 100,
};

/* The times that one limit has acted after the last entry of its own. */
typedef struct {
    gint64 limit;
    gint64 count;
} Unlogged;

static struct {
    DaemonLink *link;
    guint entries;
    Unlogged unlogged[LIMIT_KINDS];

    guint count; /* of the times that a limit has acted */
    guint said;
    char *last_line;
    char *ending; /* why the run was ended, or NULL */
    bool has_refused_fork;
} notices;

void limit_notices_start(DaemonLink *link) {
    notices.link = link;
}

/* It fills in the report's limit. */
static void log_now(LimitKind kind, gint64 limit, LimitReport report) {
    g_autofree char *amount = limit_format(kind, limit);
    g_autofree char *flag = g_strdup_printf("--%s %s", limit_name(kind), amount);
    report.limit = flag;
    daemon_report_limit(notices.link, &report);
}

static void log_or_count(LimitKind kind, gint64 limit, LimitReport report) {
    if (notices.entries == MAX_ENTRIES) {
        notices.unlogged[kind].limit = limit;
        notices.unlogged[kind].count++;
        return;
    }

    notices.entries++;
    log_now(kind, limit, report);
}

static void log_counted(void) {
    for (LimitKind kind = 0; kind < LIMIT_KINDS; kind++) {
        const Unlogged *unlogged = &notices.unlogged[kind];
        if (unlogged->count > 0)
            log_now(kind, unlogged->limit, (LimitReport){.outcome = "others", .count = unlogged->count});
    }
}

/* The watcher must not wait for a reader, so a line that would have to is left for the end. Takes `line`. */
static void say_now_or_later(char *line) {
    g_free(notices.last_line);
    notices.last_line = line;
    notices.count++;

    bool has_room = poll(&(struct pollfd){.fd = STDERR_FILENO, .events = POLLOUT}, 1, 0) > 0;
    if (notices.said == MAX_LINES || !has_room)
        return;

    notices.said++;
    words_say("%s", line);
}

/* "memory limit of 4G", "limit of 500 processes" */
static char *name_limit(LimitKind kind, gint64 limit) {
    g_autofree char *amount = limit_format(kind, limit);
    if (kind == LIMIT_PROCESSES)
        return g_strdup_printf("limit of %s processes and threads", amount);
    if (kind == LIMIT_CPUS)
        return g_strdup_printf("limit of %s CPUs", amount);
    return g_strdup_printf("%s limit of %s", limit_name(kind), amount);
}

/* Empty for a process that has ended already. */
static char *find_command(const Actor *actor, pid_t pid) {
    char *command = quote_command(actor);
    if (command)
        return command;

    g_auto(GStrv) argv = process_strings(pid, "cmdline");
    return quote_arguments(argv);
}

void limit_notice_command_ended(LimitKind kind, gint64 limit, pid_t pid, guint64 used) {
    g_autofree char *named = name_limit(kind, limit);
    g_autofree char *amount = limit_format(kind, (gint64)used);
    g_auto(Actor) actor = actor_of_thread(pid);

    g_autofree char *for_model =
        g_strdup_printf("this command was ended, since the run reached its %s, and this command used the most (%s); "
                        "do less at once, or ask the user for a higher --%s",
                        named, amount, limit_name(kind));
    if (actor.command)
        telling_say_to(actor.command, pid, for_model);

    g_autofree char *command = find_command(&actor, pid);
    LimitReport report = {
        .outcome = "command ended",
        .party = quote_party(&actor),
        .command = command[0] ? command : NULL,
        .count = 1,
    };
    log_or_count(kind, limit, report);

    g_autofree char *shown = words_quoted(command[0] ? command : "a process", MAX_COMMAND_LENGTH);
    say_now_or_later(g_strdup_printf("the run reached its %s (--%s), so the command that used the most (%s) was "
                                     "ended: %s",
                                     named, limit_name(kind), amount, shown));
}

void limit_notice_kernel_killed(gint64 limit) {
    log_or_count(LIMIT_MEMORY, limit, (LimitReport){.outcome = "process ended", .count = 1});

    g_autofree char *named = name_limit(LIMIT_MEMORY, limit);
    say_now_or_later(g_strdup_printf("the run passed its %s (--memory) so fast that the kernel ended its largest "
                                     "process",
                                     named));
}

void limit_notice_fork_refused(gint64 limit) {
    if (notices.has_refused_fork)
        return;
    notices.has_refused_fork = true;
    log_or_count(LIMIT_PROCESSES, limit, (LimitReport){.outcome = "fork refused", .count = 1});

    g_autofree char *named = name_limit(LIMIT_PROCESSES, limit);
    say_now_or_later(g_strdup_printf("the run reached its %s (--processes), and could not start more", named));
}

static const char *reason_to_end(LimitKind kind) {
    if (kind == LIMIT_TIME)
        return "";
    if (kind == LIMIT_CPUS)
        return " and would not be held still";
    return " with no command to end that would have been enough";
}

void limit_notice_run_ended(LimitKind kind, gint64 limit) {
    if (notices.ending)
        return;

    log_now(kind, limit, (LimitReport){.outcome = "run ended", .count = 1});

    g_autofree char *named = name_limit(kind, limit);
    notices.ending = g_strdup_printf("the run was ended, since it reached its %s%s; to allow more, give a higher --%s",
                                     named, reason_to_end(kind), limit_name(kind));
}

void limit_notices_finish(void) {
    log_counted();

    /* An agent draws over what is on its screen, and so does a prompt that goes away. */
    bool may_be_drawn_over = notices.count > 0 && isatty(STDERR_FILENO);
    if (notices.count > notices.said || may_be_drawn_over)
        words_say("limits acted %u time(s) in this run; the last: %s", notices.count, notices.last_line);

    if (notices.ending)
        words_say("%s", notices.ending);
}
