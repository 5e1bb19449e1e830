#include "broker/client/grant_list.h"

#include "protocol/grant.h"
#include "protocol/grant_rows.h"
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

static bool read_row(const GrantRow *row, Entry *entry) {
    Grant grant = {.id = row->id, .target = row->target, .expires = row->numbers.expires};
    grant.verdict = row->numbers.denies ? VERDICT_DENY : VERDICT_ALLOW;
    grant.scope = row->numbers.outlasts_run ? SCOPE_PROJECT : SCOPE_RUN; /* A broker has no need to know more. */

    /* The end of a server's kind is all of the holder that a broker needs. */
    grant.agent = strchr(row->kind, '/');
    g_autofree char *kind_alone = g_strndup(row->kind, strcspn(row->kind, "/"));

    /* A newer daemon may know a kind that this broker never judges. */
    if (!kind_parse(kind_alone, &grant.kind, NULL))
        return false;
    if (!grant_target_is_valid(&grant))
        return false;

    *entry = (Entry){grant, grant.expires ? row->numbers.deadline : NEVER};
    return true;
}

GrantList *grant_list_new(GVariant *rows) {
    GrantList *list = g_new0(GrantList, 1);
    list->rows = g_variant_ref(rows);
    list->entries = g_array_new(FALSE, FALSE, sizeof(Entry));

    g_autoptr(GArray) read = grant_rows_read(rows);
    for (guint i = 0; i < read->len; i++) {
        Entry entry;
        if (read_row(&g_array_index(read, GrantRow, i), &entry))
            g_array_append_val(list->entries, entry);
    }
    return list;
}

void grant_list_free(GrantList *list) {
    g_array_unref(list->entries);
    g_variant_unref(list->rows);
    g_free(list);
}

static bool is_lasting_program(const Grant *grant) {
    if (grant->scope == SCOPE_RUN || grant->expires)
        return false;
    return grant->kind == KIND_EXEC && grant->verdict == VERDICT_ALLOW;
}

static bool is_selected(const Grant *grant, GrantSelection selection) {
    if (selection == GRANTS_ALL || grant->verdict == VERDICT_DENY)
        return true;
    if (selection == GRANTS_DENIES)
        return false;

    /* A mask makes a secret of its file. */
    return grant->kind == KIND_MASK || is_lasting_program(grant);
}

gint64 grant_list_add_to_policy(const GrantList *list, GrantSelection selection, Policy *policy) {
    gint64 uptime = protocol_uptime();
    gint64 first_deadline = NEVER;
    for (guint i = 0; i < list->entries->len; i++) {
        const Entry *entry = &g_array_index(list->entries, Entry, i);
        if (entry->deadline <= uptime)
            continue;
        if (!is_selected(&entry->grant, selection))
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
        if (is_lasting_program(grant))
            g_strv_builder_add(targets, grant->target);
    }
    return g_strv_builder_end(targets);
}
