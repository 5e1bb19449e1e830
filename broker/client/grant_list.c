#include "broker/client/grant_list.h"

#include "protocol/grant.h"
#include "protocol/protocol.h"

#include <string.h>

typedef struct {
    Grant grant;
    gint64 deadline;
} Entry;

struct GrantList {
    GVariant *rows; /* The entries' strings belong to this. */
    GArray *entries;
};

static bool read_row(GVariant *rows, gsize index, Entry *entry) {
    Grant grant = {0};
    const char *kind;
    gint64 denies;
    gint64 outlasts_run;
    gint64 deadline;
    g_variant_get_child(rows, index, "(&s&s^&ayxxxx)", &grant.id, &kind, &grant.target, &denies, &outlasts_run,
                        &grant.expires, &deadline);
    grant.verdict = denies ? VERDICT_DENY : VERDICT_ALLOW;
    grant.scope = outlasts_run ? SCOPE_PROJECT : SCOPE_RUN; /* A broker has no need to know more. */

    /* For a server's grant, the kind ends in /SERVER. That is all of the holder that a broker needs. */
    grant.agent = strchr(kind, '/');
    g_autofree char *kind_alone = g_strndup(kind, strcspn(kind, "/"));

    /* A newer daemon may know a kind that this broker never judges. */
    if (!kind_parse(kind_alone, &grant.kind, NULL))
        return false;
    if (!grant_target_is_valid(&grant))
        return false;

    *entry = (Entry){grant, grant.expires ? deadline : NEVER};
    return true;
}

GrantList *grant_list_new(GVariant *rows) {
    GrantList *list = g_new0(GrantList, 1);
    list->rows = g_variant_ref(rows);
    list->entries = g_array_new(FALSE, FALSE, sizeof(Entry));

    for (gsize i = 0; i < g_variant_n_children(rows); i++) {
        Entry entry;
        if (read_row(rows, i, &entry))
            g_array_append_val(list->entries, entry);
    }
    return list;
}

void grant_list_free(GrantList *list) {
    g_array_unref(list->entries);
    g_variant_unref(list->rows);
    g_free(list);
}

gint64 grant_list_add_to_policy(const GrantList *list, bool only_denies, Policy *policy) {
    gint64 uptime = protocol_uptime();
    gint64 first_deadline = NEVER;
    for (guint i = 0; i < list->entries->len; i++) {
        const Entry *entry = &g_array_index(list->entries, Entry, i);
        if (entry->deadline <= uptime)
            continue;
        if (only_denies && entry->grant.verdict != VERDICT_DENY)
            continue;

        grant_add_to_policy(&entry->grant, policy);
        first_deadline = MIN(first_deadline, entry->deadline);
    }
    return first_deadline;
}

GStrv grant_list_lasting_programs(const GrantList *list) {
    g_autoptr(GStrvBuilder) targets = g_strv_builder_new();
    for (guint i = 0; i < list->entries->len; i++) {
        const Grant *grant = &g_array_index(list->entries, Entry, i).grant;
        if (grant->scope == SCOPE_RUN || grant->expires)
            continue;

        if (grant->kind == KIND_EXEC && grant->verdict == VERDICT_ALLOW)
            g_strv_builder_add(targets, grant->target);
    }
    return g_strv_builder_end(targets);
}
