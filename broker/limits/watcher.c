#include "broker/limits/watcher.h"

#include "broker/limits/cgroup.h"
#include "broker/limits/culling.h"
#include "broker/limits/pacer.h"
#include "broker/limits/reserve.h"
#include "broker/limits/scope.h"
#include "broker/limits/usage.h"
#include "broker/report/limit_notices.h"
#include "protocol/wording/words.h"

#include <time.h>

/*
 * Each tick glances at the whole computer's figures, which is cheap. A look at the run's processes comes at a longer
 * interval, or as soon as the computer has grown by more than the run has room for.
 */
enum {
    TICK_MS = 25,

    /* A look is followed by a rest of this many times its cost, or by the shorter one if the computer has grown. */
    REST_FACTOR = 125,
    SHORT_REST_FACTOR = 10,

    /* Behind the kernel's own quota, the pacer acts only on a run that gets a quarter more. */
    QUOTA_MARGIN = 4,

    /* A run that was refused a fork still counts as full while it lacks no more than a tenth of its limit. */
    FULL_MARGIN = 10,
};

#define SHORTEST_REST (100 * G_TIME_SPAN_MILLISECOND)
#define LONGEST_REST G_TIME_SPAN_SECOND

/* The memory of a process that was killed takes a moment to be freed. */
#define FREEING_PATIENCE (10 * G_TIME_SPAN_SECOND)

struct Watcher {
    WatcherPlan plan;
    Cgroup *cgroup; /* or NULL */
    Census *census; /* NULL unless it looks */
    Pacer *pacer;   /* or NULL */
    guint ticker;
    guint alarm;
    gint64 deadline;
    bool is_out_of_time;
    bool has_killed_run;

    /* As of the last look */
    gint64 looked_at;
    GTimeSpan cost;
    GTimeSpan earlier_cost; /* of the look before it */
    RunUsage run;
    RunUsage computer;
    guint64 kernel_kills;
    guint64 refused_forks;
    gint64 culled_at;
};

static gint64 limit_of(const Watcher *watcher, LimitKind kind) {
    return watcher->plan.limits.of[kind];
}

static bool kernel_enforces(const Watcher *watcher, LimitKind kind) {
    return limit_of(watcher, kind) != 0 && watcher->cgroup && cgroup_can_limit(watcher->cgroup, kind);
}

/* Looking */

/* A run that is over a limit gets no time to clear up, in which it would only take more. */
static void kill_run(Watcher *watcher, LimitKind kind) {
    census_kill(watcher->census);
    watcher->has_killed_run = true;
    limit_notice_run_ended(kind, limit_of(watcher, kind));
    watcher->plan.stop_run(watcher->plan.data);
}

static Culled cull(Watcher *watcher, const GPtrArray *members, LimitKind kind, guint64 charged) {
    Culling culling = {
        .census = watcher->census,
        .members = members,
        .first = watcher->plan.first,
        .kind = kind,
        .limit = limit_of(watcher, kind),
        .charged = charged,
    };
    Culled culled = cull_commands(&culling);
    if (culled == CULLED_COMMANDS)
        watcher->culled_at = g_get_monotonic_time();
    return culled;
}

static bool has_dying_member(const GPtrArray *members) {
    for (guint i = 0; i < members->len; i++) {
        const Member *member = members->pdata[i];
        ProcessStatus status;
        if (!member->is_ended || process_status(member->pid, &status) < 0)
            continue;
        if (status.state != 'Z' || member->times.threads > 1)
            return true;
    }
    return false;
}

/* 0 without a cgroup, and while its figure still holds what an ended command is giving back. */
static guint64 charged_memory(const Watcher *watcher, const GPtrArray *members) {
    if (!kernel_enforces(watcher, LIMIT_MEMORY))
        return 0;

    bool has_just_culled = g_get_monotonic_time() < watcher->culled_at + FREEING_PATIENCE;
    if (has_just_culled && has_dying_member(members))
        return 0;
    return cgroup_memory(watcher->cgroup);
}

static void report_kernel_kills(Watcher *watcher) {
    if (!kernel_enforces(watcher, LIMIT_MEMORY))
        return;

    guint64 kills = cgroup_kills(watcher->cgroup);
    if (kills > watcher->kernel_kills)
        limit_notice_kernel_killed(limit_of(watcher, LIMIT_MEMORY));
    watcher->kernel_kills = kills;
}

static bool was_refused_fork(Watcher *watcher) {
    if (!kernel_enforces(watcher, LIMIT_PROCESSES))
        return false;

    guint64 earlier = watcher->refused_forks;
    watcher->refused_forks = cgroup_refused_forks(watcher->cgroup);
    return watcher->refused_forks > earlier;
}

/* Returns whether it has ended anything. */
static bool check_memory(Watcher *watcher, const GPtrArray *members) {
    guint64 limit = limit_of(watcher, LIMIT_MEMORY);
    guint64 charged = charged_memory(watcher, members);
    if (limit == 0 || MAX(watcher->run.memory, charged) <= limit)
        return false;

    watcher->run.memory = usage_measure_exactly(members);
    Culled culled = cull(watcher, members, LIMIT_MEMORY, charged);
    if (culled == CULLED_TOO_LITTLE)
        kill_run(watcher, LIMIT_MEMORY);
    return culled != CULLED_NOTHING;
}

/* Likewise. The kernel's limit alone would leave a fork bomb in place, and the agent unable to start anything. */
static bool check_processes(Watcher *watcher, const GPtrArray *members) {
    guint64 limit = limit_of(watcher, LIMIT_PROCESSES);
    if (limit != 0 && watcher->run.threads > limit) {
        if (cull(watcher, members, LIMIT_PROCESSES, 0) == CULLED_TOO_LITTLE)
            kill_run(watcher, LIMIT_PROCESSES);
        return true;
    }

    if (!was_refused_fork(watcher))
        return false;

    bool is_full = watcher->run.threads >= limit - limit / FULL_MARGIN;
    if (is_full && cull(watcher, members, LIMIT_PROCESSES, limit + 1) == CULLED_COMMANDS) {
        /* The command was refused more forks until it had been stopped. */
        watcher->refused_forks = cgroup_refused_forks(watcher->cgroup);
        return true;
    }

    limit_notice_fork_refused((gint64)limit);
    return false;
}

/* Ending something changes the census, so the other limits wait for the next look. */
static void look(Watcher *watcher) {
    const GPtrArray *members = census_update(watcher->census);
    watcher->run = usage_measure(getpid(), members);
    report_kernel_kills(watcher);

    if (check_processes(watcher, members))
        return;
    if (check_memory(watcher, members))
        return;
    if (watcher->pacer && !pacer_account(watcher->pacer, watcher->run.cpu))
        kill_run(watcher, LIMIT_CPUS);
}

/* Choosing when to look */

static GTimeSpan own_cpu_time(void) {
    struct timespec used;
    clock_gettime(CLOCK_THREAD_CPUTIME_ID, &used);
    return used.tv_sec * G_TIME_SPAN_SECOND + used.tv_nsec / 1000;
}

static bool could_have_passed(gint64 limit, guint64 run_then, guint64 computer_then, guint64 computer_now) {
    if (limit == 0 || computer_now <= computer_then)
        return false;
    return run_then + (computer_now - computer_then) > (guint64)limit;
}

static bool is_time_to_look(const Watcher *watcher, const RunUsage *computer) {
    GTimeSpan rested = g_get_monotonic_time() - watcher->looked_at;

    /* One costly look, as when another program has just started many processes, says nothing of the next. */
    GTimeSpan usual_cost = MIN(watcher->cost, watcher->earlier_cost);
    if (rested >= CLAMP(usual_cost * REST_FACTOR, SHORTEST_REST, LONGEST_REST))
        return true;
    if (rested < watcher->cost * SHORT_REST_FACTOR)
        return false;

    const RunUsage *run = &watcher->run;
    const RunUsage *then = &watcher->computer;
    if (could_have_passed(limit_of(watcher, LIMIT_MEMORY), run->memory, then->memory, computer->memory))
        return true;
    return could_have_passed(limit_of(watcher, LIMIT_PROCESSES), run->threads, then->threads, computer->threads);
}

static gboolean on_tick(gpointer data) {
    Watcher *watcher = data;
    RunUsage computer = usage_of_computer();
    if (watcher->has_killed_run || !is_time_to_look(watcher, &computer))
        return G_SOURCE_CONTINUE;

    GTimeSpan before = own_cpu_time();
    watcher->computer = computer;
    look(watcher);
    watcher->earlier_cost = watcher->cost;
    watcher->cost = own_cpu_time() - before;
    watcher->looked_at = g_get_monotonic_time();
    return G_SOURCE_CONTINUE;
}

/* Time */

/* A timer's milliseconds reach only 49 days, so a longer limit takes several. */
static void on_alarm(gpointer data) {
    Watcher *watcher = data;
    watcher->alarm = 0;

    GTimeSpan left = watcher->deadline - g_get_monotonic_time();
    if (left > 0) {
        watcher->alarm = g_timeout_add_once(MIN(left, G_TIME_SPAN_DAY) / G_TIME_SPAN_MILLISECOND + 1, on_alarm, data);
        return;
    }

    watcher->is_out_of_time = true;
    limit_notice_run_ended(LIMIT_TIME, limit_of(watcher, LIMIT_TIME));
    watcher->plan.stop_run(watcher->plan.data);
}

/* Starting */

static bool enter_cgroup(Watcher *watcher, GError **error) {
    if (!scope_is_available(NULL))
        return true;

    g_autoptr(GError) failure = NULL;
    watcher->cgroup = cgroup_new(watcher->plan.run_id, watcher->plan.first, &failure);
    if (!watcher->cgroup) {
        words_say("this run gets no cgroup, so askfirst watches its limits itself: %s", failure->message);
        return true;
    }

    for (LimitKind kind = 0; kind < LIMIT_KINDS; kind++) {
        if (!kernel_enforces(watcher, kind))
            continue;
        if (!cgroup_set_limit(watcher->cgroup, kind, limit_of(watcher, kind), error))
            return false;
    }
    return true;
}

static void start_pacer(Watcher *watcher) {
    gint64 share = limit_of(watcher, LIMIT_CPUS);
    if (share == 0)
        return;

    if (kernel_enforces(watcher, LIMIT_CPUS)) {
        watcher->pacer = pacer_new(share + share / QUOTA_MARGIN);
        return;
    }

    pacer_narrow_cores(watcher->plan.first, share);
    watcher->pacer = pacer_new(share);
}

static bool start_looking(Watcher *watcher, GError **error) {
    watcher->census = census_new(getpid(), watcher->plan.first);
    watcher->run = usage_measure(getpid(), census_update(watcher->census));
    if (watcher->run.processes == 0)
        return fail(error, "the run's processes cannot be listed and measured in /proc; mount a /proc that shows "
                           "them, or start the run without limits");
    if (!enter_cgroup(watcher, error))
        return false;

    start_pacer(watcher);
    watcher->computer = usage_of_computer();
    watcher->looked_at = g_get_monotonic_time();
    watcher->ticker = g_timeout_add(TICK_MS, on_tick, watcher);
    return true;
}

static bool has_limit_to_look_at(const Watcher *watcher) {
    for (LimitKind kind = 0; kind < LIMIT_KINDS; kind++)
        if (kind != LIMIT_TIME && limit_of(watcher, kind) != 0)
            return true;
    return false;
}

Watcher *watcher_start(const WatcherPlan *plan, GError **error) {
    if (!reserve_processes(plan->first, plan->limits.of[LIMIT_PROCESSES], error))
        return NULL;

    g_autofree Watcher *watcher = g_new0(Watcher, 1);
    watcher->plan = *plan;
    limit_notices_start(plan->link);
    if (has_limit_to_look_at(watcher) && !start_looking(watcher, error)) {
        g_prefix_error(error, "cannot enforce the run's limits: ");
        return NULL;
    }

    if (limit_of(watcher, LIMIT_TIME) != 0) {
        watcher->deadline = g_get_monotonic_time() + limit_of(watcher, LIMIT_TIME);
        on_alarm(watcher);
    }
    return g_steal_pointer(&watcher);
}

bool watcher_is_active(const Watcher *watcher) {
    return watcher->ticker || watcher->alarm;
}

void watcher_stop_pacing(Watcher *watcher) {
    g_clear_pointer(&watcher->pacer, pacer_free);
}

void watcher_stop(Watcher *watcher) {
    g_clear_handle_id(&watcher->ticker, g_source_remove);
    g_clear_handle_id(&watcher->alarm, g_source_remove);
    watcher_stop_pacing(watcher);

    report_kernel_kills(watcher);
    if (was_refused_fork(watcher) && watcher->culled_at == 0)
        limit_notice_fork_refused(limit_of(watcher, LIMIT_PROCESSES));
}

bool watcher_ran_out_of_time(const Watcher *watcher) {
    return watcher->is_out_of_time;
}
