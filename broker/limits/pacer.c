#include "broker/limits/pacer.h"

#include "broker/kernel/still.h"

#include <sched.h>

enum {
    /* A prompt is withdrawn if its call stays stopped for much longer than this, so a long hold has breaks. */
    LONGEST_HOLD_MS = 250,
    BREAK_MS = 15,

    MOST_DEFIED_HOLDS = 20,
};

/* What a run may use beyond its share before it is held. The kernel rounds the time of ended processes to 10 ms. */
#define TOLERANCE (50 * G_TIME_SPAN_MILLISECOND)

/*
 * A run that owes more than this gets no breaks. Many busy processes keep the broker from the CPU once they are let go,
 * and so take more in the shortest break than a hold has saved.
 */
#define HEAVY_DEBT G_TIME_SPAN_SECOND

struct Pacer {
    gint64 share;
    long cores;
    gint64 accounted_at;
    GTimeSpan cpu;  /* as of then */
    GTimeSpan debt; /* the CPU time that the run has used beyond its share */
    bool is_holding;
    guint timer;  /* ends a hold, or a break */
    guint defied; /* how often in a row the run has added to a heavy debt */
};

/* It starts at the broker's own core, so that runs do not all choose the same ones. */
void pacer_narrow_cores(pid_t pid, gint64 share) {
    cpu_set_t allowed;
    if (sched_getaffinity(pid, sizeof allowed, &allowed) < 0)
        return;

    gint64 wanted = (share + G_TIME_SPAN_SECOND - 1) / G_TIME_SPAN_SECOND;
    int own = MAX(sched_getcpu(), 0);

    cpu_set_t chosen;
    CPU_ZERO(&chosen);
    for (int i = 0; i < CPU_SETSIZE && CPU_COUNT(&chosen) < wanted; i++) {
        int core = (own + i) % CPU_SETSIZE;
        if (CPU_ISSET(core, &allowed))
            CPU_SET(core, &chosen);
    }

    /* If the kernel refuses, the run is only held more often. */
    sched_setaffinity(pid, sizeof chosen, &chosen);
}

Pacer *pacer_new(gint64 share) {
    Pacer *pacer = g_new0(Pacer, 1);
    pacer->share = share;
    pacer->cores = sysconf(_SC_NPROCESSORS_CONF);
    pacer->accounted_at = g_get_monotonic_time();
    return pacer;
}

static void let_go(Pacer *pacer) {
    g_clear_handle_id(&pacer->timer, g_source_remove);
    if (pacer->is_holding)
        still_release();
    pacer->is_holding = false;
}

void pacer_free(Pacer *pacer) {
    let_go(pacer);
    g_free(pacer);
}

static GTimeSpan allowance_since_account(const Pacer *pacer, gint64 now) {
    return (GTimeSpan)((double)(now - pacer->accounted_at) / G_TIME_SPAN_SECOND * (double)pacer->share);
}

static GTimeSpan present_debt(const Pacer *pacer) {
    return pacer->debt - allowance_since_account(pacer, g_get_monotonic_time());
}

static guint milliseconds_to_hold(const Pacer *pacer, GTimeSpan debt) {
    return MIN(debt * (G_TIME_SPAN_SECOND / G_TIME_SPAN_MILLISECOND) / pacer->share, LONGEST_HOLD_MS);
}

static void hold_if_in_debt(Pacer *pacer);

static void end_break(gpointer data) {
    Pacer *pacer = data;
    pacer->timer = 0;
    hold_if_in_debt(pacer);
}

static void end_hold(gpointer data) {
    Pacer *pacer = data;
    pacer->timer = 0;

    GTimeSpan debt = present_debt(pacer);
    if (debt > HEAVY_DEBT && still_prolong()) {
        pacer->timer = g_timeout_add_once(milliseconds_to_hold(pacer, debt), end_hold, pacer);
        return;
    }

    let_go(pacer);
    pacer->timer = g_timeout_add_once(BREAK_MS, end_break, pacer);
}

static void hold_if_in_debt(Pacer *pacer) {
    GTimeSpan debt = present_debt(pacer);
    if (debt <= TOLERANCE)
        return;

    still_hold();
    pacer->is_holding = true;
    pacer->timer = g_timeout_add_once(milliseconds_to_hold(pacer, debt), end_hold, pacer);
}

bool pacer_account(Pacer *pacer, GTimeSpan cpu) {
    /* A child that ends while the run is measured may be missed once, or counted twice. */
    gint64 now = g_get_monotonic_time();
    GTimeSpan possible = (now - pacer->accounted_at) * pacer->cores;
    GTimeSpan used = CLAMP(cpu - pacer->cpu, 0, possible);
    GTimeSpan excess = used - allowance_since_account(pacer, now);

    pacer->accounted_at = now;
    pacer->cpu = cpu;
    pacer->debt = MAX(pacer->debt + excess, 0);

    bool is_defied = pacer->debt > HEAVY_DEBT && excess > 0;
    pacer->defied = is_defied ? pacer->defied + 1 : 0;

    if (!pacer->timer)
        hold_if_in_debt(pacer);
    return pacer->defied < MOST_DEFIED_HOLDS;
}
