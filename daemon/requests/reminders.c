#include "daemon/requests/reminders.h"

#include "daemon/desktop/notice.h"
#include "daemon/requests/queue.h"
#include "protocol/wording/prompt.h"
#include "protocol/wording/words.h"

#include <string.h>

/* A burst of requests makes one change on screen, since each change delays the clicks that allow. */
enum { SETTLE_MS = 300 };

enum { SUMMARY_LENGTH = 56 }; /* mako shows four short lines of a body. */

/* One desktop, which is known by its session bus. */
typedef struct {
    Reminders *reminders;
    char *bus;
    Notice *waiting; /* Each is NULL while it is not shown. */
    Notice *timed_out;
} Desktop;

struct Reminders {
    const GPtrArray *queues;
    Missed *missed;
    GHashTable *desktops; /* by bus */
    guint timer;
};

/* What a notice is to tell. */
typedef struct {
    guint count;
    const Request *example; /* NULL if there is no need for the notice */
    const RunInfo *run;     /* of the example */
    bool run_has_ended;
    bool is_news; /* It tells of a request that no notice has told of before. */
} Tally;

static void desktop_free(gpointer data) {
    Desktop *desktop = data;
    g_free(desktop->bus);
    g_free(desktop);
}

Reminders *reminders_new(const GPtrArray *queues, Missed *missed) {
    Reminders *reminders = g_new0(Reminders, 1);
    reminders->queues = queues;
    reminders->missed = missed;
    reminders->desktops = g_hash_table_new_full(g_str_hash, g_str_equal, NULL, desktop_free);
    return reminders;
}

static bool is_on(const Desktop *desktop, const RunInfo *run) {
    return g_strcmp0(run->bus, desktop->bus) == 0;
}

/* Shows, changes or closes the notice in `*notice`. `lines` is NULL to close it. */
static void apply(Desktop *desktop, Notice **notice, NoticeEndFunc on_end, const Tally *tally, GStrv lines) {
    if (!lines) {
        g_clear_pointer(notice, notice_close);
        return;
    }

    if (!*notice && tally->is_news)
        *notice = notice_open(tally->run, on_end, desktop);
    if (*notice)
        notice_set_text(*notice, lines);
}

/* Takes the summary and the advice. */
static GStrv lines_of(char *summary, const Tally *tally, char *advice) {
    g_autofree char *example = words_quoted(tally->example->summary, SUMMARY_LENGTH);

    GStrv lines = g_new0(char *, 4);
    lines[0] = summary;
    lines[1] = g_strconcat(example, tally->count > 1 ? ", and more." : ".", NULL);
    lines[2] = advice;
    return lines;
}

/* Requests that wait */

/* GNOME shows one banner at a time, and does not tell when Escape has hidden it. */
static bool hides_prompts_silently(const RunInfo *run) {
    const char *names = run->display ? g_environ_getenv(run->display, "XDG_CURRENT_DESKTOP") : NULL;
    return names && strstr(names, "GNOME");
}

static void tally_queue(const RequestQueue *queue, Tally *tally) {
    const RunInfo *run = request_queue_run(queue);
    const GPtrArray *waiting = request_queue_waiting(queue);
    tally->count += waiting->len;

    for (guint i = 0; i < waiting->len; i++) {
        Pending *pending = waiting->pdata[i];
        if (pending->popup && !hides_prompts_silently(run))
            continue;

        if (!tally->example) {
            tally->example = pending->request;
            tally->run = run;
        }
        if (!pending->was_in_notice)
            tally->is_news = true;
        pending->was_in_notice = true;
    }
}

static GStrv describe_waiting(const Tally *tally) {
    char *advice = g_strdup("In another terminal: askfirst watch");
    if (tally->count == 1)
        return lines_of(g_strdup("1 request waits for your answer"), tally, advice);
    return lines_of(g_strdup_printf("%u requests wait for your answer", tally->count), tally, advice);
}

static void on_waiting_closed(void *data) {
    Desktop *desktop = data;
    desktop->waiting = NULL;
}

static void update_waiting(Desktop *desktop) {
    const GPtrArray *queues = desktop->reminders->queues;
    Tally tally = {0};
    for (guint i = 0; i < queues->len; i++)
        if (is_on(desktop, request_queue_run(queues->pdata[i])))
            tally_queue(queues->pdata[i], &tally);

    g_auto(GStrv) lines = tally.example ? describe_waiting(&tally) : NULL;
    apply(desktop, &desktop->waiting, on_waiting_closed, &tally, lines);
}

/* Requests that have timed out */

static char *advise_on_timed_out(const Tally *tally) {
    const Request *request = tally->example;
    if (tally->count > 1 || request->kind == KIND_URL)
        return g_strdup("See: askfirst pending --missed");

    /* The notice has no room for the warning, so it does not lead straight to an allow. */
    if (request->warning)
        return g_strdup("See: askfirst pending --missed");

    g_autofree char *command = prompt_allow_command(request, tally->run_has_ended ? STAGE_RUN_ENDED : STAGE_MISSED);
    return g_strconcat(tally->run_has_ended ? "For its next runs: " : "To allow it now: ", command, NULL);
}

static GStrv describe_timed_out(const Tally *tally) {
    char *advice = advise_on_timed_out(tally);
    if (tally->count == 1)
        return lines_of(g_strdup("You missed a request"), tally, advice);
    return lines_of(g_strdup_printf("You missed %u requests", tally->count), tally, advice);
}

static void on_timed_out_closed(void *data) {
    Desktop *desktop = data;
    desktop->timed_out = NULL;

    const GPtrArray *all = missed_all(desktop->reminders->missed);
    for (guint i = 0; i < all->len; i++) {
        Miss *miss = all->pdata[i];
        if (is_on(desktop, miss->run) && miss->notice == MISS_IN_NOTICE)
            miss->notice = MISS_NOTICED;
    }
}

static bool needs_notice(const Miss *miss) {
    return miss->cause == MISS_TIMEOUT && miss->notice != MISS_NOTICED;
}

static void update_timed_out(Desktop *desktop) {
    const GPtrArray *all = missed_all(desktop->reminders->missed);
    Tally tally = {0};
    for (guint i = 0; i < all->len; i++) {
        Miss *miss = all->pdata[i];
        if (!is_on(desktop, miss->run) || !needs_notice(miss))
            continue;

        tally = (Tally){tally.count + 1, miss->request, miss->run, miss->run_has_ended, .is_news = true};
        miss->notice = MISS_IN_NOTICE;
    }

    g_auto(GStrv) lines = tally.example ? describe_timed_out(&tally) : NULL;
    apply(desktop, &desktop->timed_out, on_timed_out_closed, &tally, lines);
}

/* All desktops */

static void add_desktop(Reminders *reminders, const RunInfo *run) {
    if (!run->bus || g_hash_table_contains(reminders->desktops, run->bus))
        return;

    Desktop *desktop = g_new(Desktop, 1);
    *desktop = (Desktop){.reminders = reminders, .bus = g_strdup(run->bus)};
    g_hash_table_insert(reminders->desktops, desktop->bus, desktop);
}

/* Returns whether the desktop has no notice left, and can be forgotten. */
static gboolean update_desktop(gpointer bus G_GNUC_UNUSED, gpointer value, gpointer data G_GNUC_UNUSED) {
    Desktop *desktop = value;
    update_waiting(desktop);
    update_timed_out(desktop);
    return !desktop->waiting && !desktop->timed_out;
}

static void update_all(gpointer data) {
    Reminders *reminders = data;
    reminders->timer = 0;

    for (guint i = 0; i < reminders->queues->len; i++)
        add_desktop(reminders, request_queue_run(reminders->queues->pdata[i]));

    const GPtrArray *all = missed_all(reminders->missed);
    for (guint i = 0; i < all->len; i++) {
        const Miss *miss = all->pdata[i];
        add_desktop(reminders, miss->run);
    }

    g_hash_table_foreach_remove(reminders->desktops, update_desktop, NULL);
}

void reminders_schedule(Reminders *reminders) {
    if (!reminders->timer)
        reminders->timer = g_timeout_add_once(SETTLE_MS, update_all, reminders);
}
