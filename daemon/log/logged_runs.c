#include "daemon/log/logged_runs.h"

#include "daemon/log/sealing.h"
#include "protocol/protocol.h"

#define PAGE_LENGTH 200 /* Runs wait for the daemon while it makes a page. */

#define FROM_SAME_RUN " FROM log AS other INDEXED BY log_by_run WHERE other.run = log.run"

/* A run has a further start for each new daemon that it meets. */
#define FIRST_STARTS                                                                                                   \
    "SELECT id FROM log INDEXED BY log_of_starts WHERE event = 'start'"                                                \
    " AND id < ifnull(CAST(:before AS INTEGER), 9223372036854775807)"                                                  \
    " AND (:project ISNULL OR project IN (:project, :project_tag))"                                                    \
    " AND NOT EXISTS (SELECT 1" FROM_SAME_RUN " AND other.event = 'start' AND other.id < log.id)"                      \
    " ORDER BY id DESC LIMIT " G_STRINGIFY(PAGE_LENGTH)

#define ENDED "SELECT max(other.time)" FROM_SAME_RUN " AND other.event = 'end'"

/* A sealed entry hides its target, so each of those counts. */
#define DENIALS                                                                                                        \
    "SELECT count(DISTINCT ifnull(other.kind || ' ' || other.target, other.id))" FROM_SAME_RUN                         \
    " AND other.event = 'denial' AND other.by IS NOT 'quiet'"

/* A sealed entry has only a tag of its project, which no client should take for a path. */
static const char select_runs[] =
    "SELECT CAST(id AS TEXT) AS id, time, agent, iif(sealed ISNULL, project, NULL) AS project, run, command, sealed,"
    " (" ENDED ") AS ended, (" DENIALS ") AS denials FROM log WHERE log.id IN (" FIRST_STARTS ") ORDER BY log.id DESC";

bool logged_runs_find(Store *store, const char *project, const char *before, LogPage *page, GError **error) {
    /* The log has each project in its scrubbed form. */
    g_autofree char *scrubbed = project ? log_scrub(project, NULL) : NULL;
    g_autofree char *tag = sealing_project_tag(scrubbed);
    const Parameter *parameters =
        PARAMETERS(SQL_BYTES(":project", scrubbed), SQL_BYTES(":project_tag", tag), SQL_TEXT(":before", before));

    g_auto(GVariantBuilder) runs = G_VARIANT_BUILDER_INIT(G_VARIANT_TYPE("aa{sv}"));
    if (!store_query(store, select_runs, parameters, row_add_to_list, &runs, error))
        return false;

    page->entries = g_variant_ref_sink(g_variant_builder_end(&runs));
    page->has_more = g_variant_n_children(page->entries) == PAGE_LENGTH;
    if (!page->has_more) {
        page->after = g_strdup("0");
        return true;
    }

    g_autoptr(GVariant) last = g_variant_get_child_value(page->entries, PAGE_LENGTH - 1);
    page->after = g_strdup(field_get(last, "id"));
    return true;
}
