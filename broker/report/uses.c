#include "broker/report/uses.h"

#include "broker/client/daemon_link.h"
#include "protocol/grant.h"

/* A run can last for weeks, and its grants must not look stale meanwhile. */
#define REPORT_INTERVAL G_TIME_SPAN_MINUTE

typedef struct {
    gint64 expires; /* A second "once" keeps the ID, but is another answer. */
    gint64 reported;
} Use;

struct Uses {
    GMutex lock;
    GHashTable *by_grant;
};

Uses *uses_new(void) {
    Uses *uses = g_new0(Uses, 1);
    uses->by_grant = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free);
    return uses;
}

static bool is_due(Uses *uses, const char *grant, gint64 expires, bool *is_first) {
    SCOPED_LOCK(&uses->lock);
    Use now = {expires, g_get_real_time()};
    const Use *last = g_hash_table_lookup(uses->by_grant, grant);
    *is_first = !last || last->expires != expires;
    if (!*is_first && ABS(now.reported - last->reported) < REPORT_INTERVAL)
        return false;
    g_hash_table_insert(uses->by_grant, g_strdup(grant), g_memdup2(&now, sizeof now));
    return true;
}

void uses_note(const Call *call, const Rule *rule, Kind kind, const char *target) {
    const char *grant = (rule ? rule->grant : NULL);
    bool is_first;
    if (!grant || !is_due(call->broker->uses, grant, rule->expires, &is_first))
        return;
    g_autofree char *program = call_program(call);
    GVariantBuilder fields = G_VARIANT_BUILDER_INIT(G_VARIANT_TYPE_VARDICT);
    field_text(&fields, "event", is_first ? "use" : NULL);
    field_text(&fields, "grant", grant);
    field_text(&fields, "kind", kind_name(kind));
    field_bytes(&fields, "target", target);
    field_text(&fields, "verdict", "allow");
    field_bytes(&fields, "program", program);
    daemon_link_send(call->broker->link, "Record", g_variant_new_parsed("([%*],)", g_variant_builder_end(&fields)));
}
