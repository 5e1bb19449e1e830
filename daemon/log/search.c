#include "daemon/log/search.h"

#include "daemon/log/sealing.h"
#include "protocol/protocol.h"

enum { PAGE_LENGTH = 200 }; /* Runs wait for the daemon while it makes a page. */

/* A sealed entry has only a tag of its project, which no client should take for a path. */
#define LISTED_COLUMNS                                                                                                 \
    "CAST(id AS TEXT) AS id, time, event, agent, iif(sealed ISNULL, project, NULL) AS project, run, kind, target,"     \
    " path, verdict, scope, expires, by, request, grant, program, command, count, subject, method, reason, note,"      \
    " sealed, hash"

/* The facets are the columns that have few values, which the table log_facets lists in their combinations. */
#define FILTER(table, key) " AND (:" key " ISNULL OR " table "." key " = :" key ")"
#define PROJECT_FILTER(table) " AND (:project ISNULL OR " table ".project IN (:project, :project_tag))"
#define FACET_FILTERS(table)                                                                                           \
    FILTER(table, "agent")                                                                                             \
    PROJECT_FILTER(table) FILTER(table, "event") FILTER(table, "kind") FILTER(table, "verdict")

#define FROM_ALL " FROM log WHERE TRUE"
#define FROM_RUN " FROM log INDEXED BY log_by_run WHERE log.run = :run" FACET_FILTERS("log")
#define FROM_FACETS                                                                                                    \
    " FROM log_facets AS facet CROSS JOIN log INDEXED BY log_by_facet"                                                 \
    " WHERE (log.agent, log.project, log.event, log.kind, log.verdict)"                                                \
    " IS (facet.agent, facet.project, facet.event, facet.kind, facet.verdict)" FACET_FILTERS("facet")

/* The table log_peaks turns a time into an ID, so that the entries before it are not read. */
#define IN_RANGE                                                                                                       \
    " AND (:since ISNULL OR log.time >= :since) AND log.id > max(CAST(ifnull(:after, 0) AS INTEGER),"                  \
    " iif(:since ISNULL, 0, (SELECT id - 1 FROM log_peaks WHERE time >= :since ORDER BY time)))"

void log_page_clear(LogPage *page) {
    g_clear_pointer(&page->entries, g_variant_unref);
    g_clear_pointer(&page->after, g_free);
}

static void add_parameter(GArray *parameters, Parameter parameter) {
    g_array_append_val(parameters, parameter);
}

static bool has_facet_filter(const LogQuery *query) {
    return query->agent || query->project || query->event || query->kind || query->verdict;
}

/* Picks the FROM clause that reads little more than the entries that it finds, and adds the parameters of that. */
static const char *choose_source(const LogQuery *query, const char *project_tag, GArray *parameters) {
    if (!query->run && !has_facet_filter(query))
        return FROM_ALL;

    add_parameter(parameters, SQL_TEXT(":agent", query->agent));
    add_parameter(parameters, SQL_BYTES(":project", query->project));
    add_parameter(parameters, SQL_BYTES(":project_tag", project_tag));
    add_parameter(parameters, SQL_TEXT(":event", query->event));
    add_parameter(parameters, SQL_TEXT(":kind", query->kind));
    add_parameter(parameters, SQL_TEXT(":verdict", query->verdict));
    if (!query->run)
        return FROM_FACETS;

    add_parameter(parameters, SQL_TEXT(":run", query->run));
    return FROM_RUN;
}

/* The SQL for the IDs of all matches, oldest first. Its parameters are added to `parameters`. */
static char *select_ids(const LogQuery *query, const char *project_tag, GArray *parameters) {
    const char *source = choose_source(query, project_tag, parameters);
    add_parameter(parameters, SQL_NUMBER_OR_NULL(":since", query->since));
    add_parameter(parameters, SQL_TEXT(":after", query->after));
    if (!query->has_latest)
        return g_strdup_printf("SELECT log.id %s" IN_RANGE " ORDER BY log.id", source);

    add_parameter(parameters, SQL_NUMBER(":latest", query->latest));
    return g_strdup_printf(
        "SELECT id FROM (SELECT log.id %s" IN_RANGE " ORDER BY log.id DESC LIMIT :latest) ORDER BY id", source);
}

static GVariant *find_entries(Store *store, const LogQuery *query, GError **error) {
    g_autoptr(GArray) parameters = g_array_new(TRUE, TRUE, sizeof(Parameter));
    g_autofree char *project_tag = sealing_project_tag(query->project);
    g_autofree char *ids = select_ids(query, project_tag, parameters);
    g_autofree char *sql = g_strdup_printf(
        "SELECT " LISTED_COLUMNS " FROM log WHERE log.id IN (%s LIMIT %d) ORDER BY log.id", ids, PAGE_LENGTH);

    g_auto(GVariantBuilder) entries = G_VARIANT_BUILDER_INIT(G_VARIANT_TYPE("aa{sv}"));
    if (!store_query(store, sql, (const Parameter *)parameters->data, row_add_to_list, &entries, error))
        return NULL;
    return g_variant_ref_sink(g_variant_builder_end(&entries));
}

bool search_log(Store *store, const LogQuery *query, LogPage *page, GError **error) {
    /* The log has each project in its scrubbed form. */
    g_autofree char *project = query->project ? log_scrub(query->project, NULL) : NULL;
    LogQuery as_stored = *query;
    as_stored.project = project;

    page->entries = find_entries(store, &as_stored, error);
    if (!page->entries)
        return false;

    page->has_more = g_variant_n_children(page->entries) == PAGE_LENGTH;
    if (!page->has_more)
        return store_query(store, "SELECT ifnull(max(id), 0) FROM log", NULL, row_read_string, &page->after, error);

    g_autoptr(GVariant) last = g_variant_get_child_value(page->entries, PAGE_LENGTH - 1);
    page->after = g_strdup(field_get(last, "id"));
    return true;
}
