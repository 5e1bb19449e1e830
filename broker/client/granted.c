#include "broker/client/granted.h"

#include "protocol/grant.h"
#include "protocol/protocol.h"

typedef struct {
    Grant grant;
    bool is_lasting;
    gint64 deadline;
} Entry;

struct Granted {
    GVariant *rows; /* It owns the strings. */
    GArray *entries;
};

Granted *granted_new(GVariant *rows) {
    Granted *granted =
        g_memdup2(&(Granted){g_variant_ref(rows), g_array_new(FALSE, FALSE, sizeof(Entry))}, sizeof *granted);
    for (gsize i = 0; i < g_variant_n_children(rows); i++) {
        Grant grant = {0};
        const char *kind;
        gint64 denies, outlasts, deadline;
        g_variant_get_child(rows, i, "(&s&s^&ayxxxx)", &grant.id, &kind, &grant.target, &denies, &outlasts,
                            &grant.expires, &deadline);
        grant.verdict = denies ? VERDICT_DENY : VERDICT_ALLOW;
        /* A newer daemon may know a kind that this broker never decides on. */
        if (kind_parse(kind, &grant.kind, NULL) && grant_target_is_valid(&grant))
            g_array_append_val(granted->entries,
                               ((Entry){grant, outlasts && !grant.expires, grant.expires ? deadline : GRANTED_NEVER}));
    }
    return granted;
}

void granted_free(Granted *granted) {
    g_array_unref(granted->entries);
    g_variant_unref(granted->rows);
    g_free(granted);
}

gint64 granted_add_to_policy(const Granted *granted, bool only_denies, Policy *policy) {
    gint64 uptime = protocol_uptime(), first = GRANTED_NEVER;
    for (guint i = 0; i < granted->entries->len; i++) {
        const Entry *entry = &g_array_index(granted->entries, Entry, i);
        if (entry->deadline > uptime && ((entry->grant.verdict == VERDICT_DENY) || !only_denies)) {
            grant_add_to_policy(&entry->grant, policy);
            first = MIN(first, entry->deadline);
        }
    }
    return first;
}

GStrv granted_lasting_programs(const Granted *granted) {
    g_autoptr(GStrvBuilder) targets = g_strv_builder_new();
    for (guint i = 0; i < granted->entries->len; i++) {
        const Entry *entry = &g_array_index(granted->entries, Entry, i);
        if (entry->is_lasting && entry->grant.kind == KIND_EXEC && !(entry->grant.verdict == VERDICT_DENY))
            g_strv_builder_add(targets, entry->grant.target);
    }
    return g_strv_builder_end(targets);
}
