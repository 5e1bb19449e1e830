#include "broker/report/uses.h"

#include "broker/client/methods.h"
#include "broker/kernel/locks.h"
#include "broker/report/quotes.h"

/* A run can last for weeks, and its grants must not look stale meanwhile. */
#define REPORT_INTERVAL G_TIME_SPAN_MINUTE

typedef struct {
    gint64 expires; /* A second "once" may keep the ID, but is another answer. */
    gint64 reported;
} Use;

struct Uses {
    DaemonLink *link;
    GHashTable *by_grant; /* under tables_lock */
};

Uses *uses_new(DaemonLink *link) {
    Uses *uses = g_new0(Uses, 1);
    uses->link = link;
    uses->by_grant = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free);
    return uses;
}

static bool is_due(Uses *uses, const Rule *rule, ReportType *type) {
    Use now = {rule->expires, g_get_real_time()};
    HOLD_LOCK(&tables_lock);
    const Use *last = g_hash_table_lookup(uses->by_grant, rule->grant);
    bool is_first = !last || last->expires != now.expires;
    if (!is_first && ABS(now.reported - last->reported) < REPORT_INTERVAL)
        return false;

    g_hash_table_insert(uses->by_grant, g_strdup(rule->grant), g_memdup2(&now, sizeof now));
    *type = is_first ? REPORT_FIRST_USE : REPORT_LATER_USE;
    return true;
}

void uses_note(Uses *uses, const Call *call, const Outcome *outcome, const char *target) {
    const Rule *rule = outcome->rule;
    if (!rule || !rule->grant)
        return;

    Report report = {.kind = outcome->kind, .target = target, .grant = rule->grant};
    if (!is_due(uses, rule, &report.type))
        return;

    g_autofree char *program = call_program(call);
    g_autofree char *command = quote_command(call_actor(call));
    report.program = program;
    report.party = quote_party(call_actor(call));
    report.command = command;
    daemon_report(uses->link, &report, 1);
}
