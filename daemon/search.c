#include "daemon/search.h"

#include "daemon/chain.h"
#include "policy/rules/secrets.h"

enum { PAGE = 200 }; /* Runs wait for the daemon while it makes one. */

#define FILTER(table, key) " AND (:" key " ISNULL OR " table "." key " = :" key ")"
#define FACET_FILTERS(table)                                                                                           \
    FILTER(table, "agent")                                                                                             \
    FILTER(table, "project") FILTER(table, "event") FILTER(table, "kind") FILTER(table, "verdict")

/* The part of a query from FROM on. Each way reads little more than the entries that it finds. */
static char *matches(GVariant *query) {
    static const char *const facets[] = {"agent", "project", "event", "kind", "verdict"};
    const char *source = "log WHERE TRUE";
    for (size_t i = 0; i < G_N_ELEMENTS(facets); i++)
        if (field_get(query, facets[i]))
            source = "log_facets AS facet CROSS JOIN log INDEXED BY log_by_facet"
                     " WHERE (log.agent, log.project, log.event, log.kind, log.verdict)"
                     " IS (facet.agent, facet.project, facet.event, facet.kind, facet.verdict)" FACET_FILTERS("facet");
    if (field_get(query, "run"))
        source = "log INDEXED BY log_by_run WHERE log.run = :run" FACET_FILTERS("log");
    return g_strconcat(source,
                       " AND (:since ISNULL OR log.time >= :since) AND log.id > max(CAST(ifnull(:after, 0) AS INTEGER),"
                       " iif(:since ISNULL, 0, (SELECT id - 1 FROM log_peaks WHERE time >= :since ORDER BY time)))",
                       NULL);
}

static GVariant *query_of(const Message *message) {
    g_autoptr(GVariant) given = g_variant_get_child_value(message->arguments, 0);
    g_auto(GVariantDict) query = G_VARIANT_DICT_INIT(given);
    g_autofree char *project = field_get(given, "project") ? secrets_scrub(field_get(given, "project"), NULL) : NULL;
    if (project)
        g_variant_dict_insert(&query, "project", "^ay", project);
    return g_variant_ref_sink(g_variant_dict_end(&query));
}

static char *last_id(GVariant *rows) {
    g_autoptr(GVariant) last = g_variant_get_child_value(rows, g_variant_n_children(rows) - 1);
    return g_strdup(field_get(last, "id"));
}

bool search_on_list(const Message *message, GError **error) {
    Store *store = message->service->store;
    g_autoptr(GVariant) query = query_of(message);
    g_autofree char *from = matches(query);
    g_autofree char *ids =
        g_variant_lookup(query, "latest", "x", NULL)
            ? g_strdup_printf("SELECT id FROM (SELECT log.id FROM %s ORDER BY log.id DESC LIMIT :latest) ORDER BY id",
                              from)
            : g_strdup_printf("SELECT log.id FROM %s ORDER BY log.id", from);
    g_autofree char *sql = g_strdup_printf("SELECT CAST(id AS TEXT) AS id, " CHAIN_COLUMNS
                                           ", hash FROM log WHERE log.id IN (%s LIMIT %d) ORDER BY log.id",
                                           ids, PAGE);
    g_autoptr(GVariant) entries = store_query(store, sql, query, error);
    g_autoptr(GVariant) end =
        entries ? store_query(store, "SELECT CAST(ifnull(max(id), 0) AS TEXT) AS id FROM log", NULL, error) : NULL;
    if (!end)
        return false;
    bool more = g_variant_n_children(entries) == PAGE;
    g_autofree char *after = last_id(more ? entries : end);
    return message_reply(message, "(@aa{sv}sb)", entries, after, more);
}
