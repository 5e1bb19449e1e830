#include "broker/kernel/still.h"

#include "broker/kernel/census.h"
#include "broker/kernel/locks.h"
#include "broker/kernel/process.h"

#include <signal.h>

#define PATIENCE G_TIME_SPAN_SECOND
#define POLL_INTERVAL (G_TIME_SPAN_MILLISECOND / 5)

#define CTRL_Z_BIT signal_bit(SIGTSTP)
#define USERS_SIGNALS (signal_bit(SIGINT) | signal_bit(SIGQUIT) | signal_bit(SIGTERM) | signal_bit(SIGHUP) | CTRL_Z_BIT)

static struct {
    /* tables_lock guards these. */
    guint holds;
    guint changes;    /* It counts each time that the run was stopped or let go. */
    bool is_changing; /* A thread is doing so now. */
    GCond changed;

    /* These belong to that thread. */
    Census *census;
    GArray *stopped; /* of Member, parents first */
} still;

static bool is_stopped(const ProcessStatus *status) {
    return status->state == 'T' || status->state == 't';
}

/* A process in an uninterruptible wait, such as a paused call, stops before it runs any more of its own code. */
static void await_stop(pid_t pid, gint64 deadline) {
    while (g_get_monotonic_time() < deadline) {
        ProcessStatus status;
        if (process_status(pid, &status) < 0)
            return;
        if (status.state != 'R' && status.state != 'S')
            return;

        g_usleep(POLL_INTERVAL);
    }
}

static bool is_noted(const Member *member) {
    for (guint i = 0; i < still.stopped->len; i++) {
        const Member *noted = &g_array_index(still.stopped, Member, i);
        if (noted->pid == member->pid && noted->times.started == member->times.started)
            return true;
    }
    return false;
}

/* A shell that saw its job stop would take the terminal back, so a child's turn comes once its parent has stopped. */
static void stop_member(const Member *member, gint64 deadline) {
    ProcessStatus status;
    if (process_status(member->pid, &status) < 0 || is_stopped(&status))
        return;

    bool leads_job = status.group != getpgid(status.parent);
    if (leads_job && member->depth > 0 && status.parent == member->parent)
        await_stop(status.parent, deadline);

    if (member_signal(member, SIGSTOP) && !is_noted(member))
        g_array_append_val(still.stopped, *member);
}

/* Returns whether there was any process that is not in `seen`. */
static bool stop_new_members(GHashTable *seen, gint64 deadline) {
    guint known = g_hash_table_size(seen);
    guint earlier = still.stopped->len;

    const GPtrArray *members = census_update(still.census);
    for (guint i = 0; i < members->len; i++) {
        const Member *member = members->pdata[i];
        if (g_hash_table_add(seen, GINT_TO_POINTER(member->pid)))
            stop_member(member, deadline);
    }

    for (guint i = earlier; i < still.stopped->len; i++)
        await_stop(g_array_index(still.stopped, Member, i).pid, deadline);
    return g_hash_table_size(seen) > known;
}

static void stop_all(void) {
    if (!still.census) {
        still.census = census_new(getpid(), 0);
        still.stopped = g_array_new(FALSE, FALSE, sizeof(Member));
    }

    /* A process may start another just before it stops. */
    g_autoptr(GHashTable) seen = g_hash_table_new(NULL, NULL);
    gint64 deadline = g_get_monotonic_time() + PATIENCE;
    bool has_found = true;
    while (has_found && g_get_monotonic_time() < deadline)
        has_found = stop_new_members(seen, deadline);
}

/* SIGCONT discards a Ctrl-Z that came meanwhile, so that is sent again. */
static void continue_member(const Member *member) {
    ProcessStatus status;
    if (process_status(member->pid, &status) < 0)
        return;

    member_signal(member, SIGCONT);
    if (status.pending & CTRL_Z_BIT)
        member_signal(member, SIGTSTP);
}

/* Children go first, so that no parent finds one stopped. */
static void continue_all(void) {
    for (guint left = still.stopped->len; left > 0; left--)
        continue_member(&g_array_index(still.stopped, Member, left - 1));
    g_array_set_size(still.stopped, 0);
}

/* Returns whether the caller has to stop the run or let it go, and then to call end_change(). */
static bool count_hold(int step) {
    HOLD_LOCK(&tables_lock);
    while (still.is_changing)
        lock_wait(&tables_lock, &still.changed);

    bool was_held = still.holds > 0;
    still.holds += step;
    still.is_changing = was_held != (still.holds > 0);
    return still.is_changing;
}

static void end_change(void) {
    HOLD_LOCK(&tables_lock);
    still.changes++;
    still.is_changing = false;
    g_cond_broadcast(&still.changed);
}

void still_hold(void) {
    if (!count_hold(1))
        return;

    stop_all();
    end_change();
}

void still_release(void) {
    if (!count_hold(-1))
        return;

    continue_all();
    end_change();
}

static void begin_change(void) {
    HOLD_LOCK(&tables_lock);
    while (still.is_changing)
        lock_wait(&tables_lock, &still.changed);
    still.is_changing = true;
}

static bool has_signal_from_user(void) {
    for (guint i = 0; i < still.stopped->len; i++) {
        ProcessStatus status;
        if (process_status(g_array_index(still.stopped, Member, i).pid, &status) < 0)
            continue;
        if (status.pending & USERS_SIGNALS)
            return true;
    }
    return false;
}

bool still_prolong(void) {
    begin_change();
    bool may_go_on = !has_signal_from_user();
    if (may_go_on)
        stop_all();

    end_change();
    return may_go_on;
}

static bool is_free(guint *changes) {
    HOLD_LOCK(&tables_lock);
    *changes = still.changes;
    return still.holds == 0 && !still.is_changing;
}

bool still_explains_stop(pid_t pid) {
    guint before;
    if (!is_free(&before))
        return true;

    ProcessStatus status;
    if (process_status(pid, &status) < 0 || !is_stopped(&status))
        return true;

    guint after;
    return !is_free(&after) || after != before;
}
