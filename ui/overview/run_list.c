#include "ui/overview/run_list.h"

#include "undo/history.h"
#include "undo/review.h"

typedef struct {
    gint64 changed; /* as in PastRun, when this was counted */
    gint64 count;
} CountedChanges;

struct RunLister {
    Unsealer *unsealer;
    GHashTable *counts; /* maps the ID of a run that has ended to its CountedChanges */
};

typedef struct {
    const RunQuery *query;
    GPtrArray *runs;   /* of RunSummary */
    GHashTable *by_id; /* the same */
} Gathering;

RunLister *run_lister_new(Unsealer *unsealer) {
    RunLister *lister = g_new0(RunLister, 1);
    lister->unsealer = unsealer;
    lister->counts = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free);
    return lister;
}

void run_lister_free(RunLister *lister) {
    g_hash_table_unref(lister->counts);
    g_free(lister);
}

static void summary_free(gpointer data) {
    RunSummary *run = data;
    g_free(run->id);
    g_free(run->agent);
    g_free(run->project);
    g_free(run->command);
    g_free(run);
}

static RunSummary *add_run(const Gathering *gathering, const char *id, const char *agent, gint64 started) {
    RunSummary *run = g_new0(RunSummary, 1);
    run->id = g_strdup(id);
    run->agent = g_strdup(agent);
    run->started = started;
    run->denials = RUN_COUNT_UNKNOWN;

    /* A run that the store lacks changed nothing, unless it is old enough to have been dropped. */
    bool may_have_expired = started < g_get_real_time() - UNDO_KEPT_DAYS * G_TIME_SPAN_DAY;
    run->changes = may_have_expired ? RUN_COUNT_UNKNOWN : 0;

    g_ptr_array_add(gathering->runs, run);
    g_hash_table_insert(gathering->by_id, run->id, run);
    return run;
}

/* For a source besides the log, which knows the project even where the log's entry is shut. NULL if it is not wanted.
 */
static RunSummary *obtain_run(const Gathering *gathering, const char *id, const char *agent, const char *project,
                              gint64 started) {
    RunSummary *run = g_hash_table_lookup(gathering->by_id, id);
    const char *wanted = gathering->query->project;
    if (!run && wanted && g_strcmp0(project, wanted) != 0)
        return NULL;

    if (!run)
        run = add_run(gathering, id, agent, started);
    if (!run->project)
        run->project = g_strdup(project);
    return run;
}

/* The log */

static void add_logged_run(const Gathering *gathering, GVariant *fields) {
    const char *id = field_get(fields, "run");
    const char *agent = field_get(fields, "agent");
    if (!id || !agent)
        return;

    RunSummary *run = add_run(gathering, id, agent, field_get_number(fields, "time"));
    run->project = g_strdup(field_get(fields, "project"));
    run->command = g_strdup(field_get(fields, "command"));
    run->ended = field_get_number(fields, "ended");
    run->denials = field_get_number(fields, "denials");
    run->is_shut = field_get(fields, "sealed") != NULL;
}

static GVariant *call_for_page(GDBusConnection *daemon, const char *project, const char *before, GError **error) {
    GVariantBuilder query = G_VARIANT_BUILDER_INIT(G_VARIANT_TYPE_VARDICT);
    field_bytes(&query, "project", project);
    field_text(&query, "before", before);

    g_autoptr(GError) failure = NULL;
    GVariant *reply = client_call(daemon, "ListLoggedRuns", g_variant_new("(a{sv})", &query), &failure);
    if (reply)
        return reply;

    if (client_error_is_old_daemon(failure))
        (void)fail(error, "the askfirstd that is running is too old to list past runs; end it, and the new one starts");
    else
        g_propagate_error(error, g_steal_pointer(&failure));
    return NULL;
}

static bool is_full(const Gathering *gathering) {
    return gathering->query->most > 0 && gathering->runs->len >= gathering->query->most;
}

static bool add_logged_runs(const Gathering *gathering, GDBusConnection *daemon, Unsealer *unsealer, GError **error) {
    g_autofree char *before = NULL;
    gboolean has_more = TRUE;

    while (has_more && !is_full(gathering)) {
        g_autoptr(GVariant) reply = call_for_page(daemon, gathering->query->project, before, error);
        if (!reply)
            return false;

        g_autoptr(GVariant) stored = NULL;
        g_free(before);
        g_variant_get(reply, "(@aa{sv}sb)", &stored, &before, &has_more);

        g_autoptr(GVariant) page = unsealer_open_all(unsealer, stored);
        for (gsize i = 0; i < g_variant_n_children(page); i++) {
            g_autoptr(GVariant) fields = g_variant_get_child_value(page, i);
            add_logged_run(gathering, fields);
        }
    }
    return true;
}

/* The daemon's live runs */

static void add_live_run(const Gathering *gathering, GVariant *fields) {
    const char *id = field_get(fields, "id");
    const char *agent = field_get(fields, "agent");
    if (!id || !agent)
        return;

    const char *project = field_get(fields, "project");
    RunSummary *run = obtain_run(gathering, id, agent, project, field_get_number(fields, "started"));
    if (!run)
        return;

    run->is_live = true;
    run->ended = 0;
    if (!run->command)
        run->command = g_strdup(field_get(fields, "command"));
}

static bool add_live_runs(const Gathering *gathering, GDBusConnection *daemon, GError **error) {
    g_autoptr(GVariant) reply = client_call(daemon, "ListRuns", NULL, error);
    if (!reply)
        return false;

    g_autoptr(GVariant) live = g_variant_get_child_value(reply, 0);
    for (gsize i = 0; i < g_variant_n_children(live); i++) {
        g_autoptr(GVariant) fields = g_variant_get_child_value(live, i);
        add_live_run(gathering, fields);
    }
    return true;
}

/* The undo store */

static gint64 count_changes(const char *id) {
    g_autoptr(SavedRun) saved = saved_run_open(id, NULL);
    if (!saved)
        return RUN_COUNT_UNKNOWN;

    g_autoptr(Changes) changes = changes_load(saved, 0, NULL);
    if (!changes)
        return RUN_COUNT_UNKNOWN;

    g_autoptr(Review) review = review_new(changes, true);
    return review_count(review);
}

static gint64 recall_changes(RunLister *lister, const PastRun *past) {
    if (past->is_live)
        return count_changes(past->id);

    const CountedChanges *known = g_hash_table_lookup(lister->counts, past->id);
    if (known && known->changed == past->changed)
        return known->count;

    CountedChanges counted = {past->changed, count_changes(past->id)};
    g_hash_table_insert(lister->counts, g_strdup(past->id), g_memdup2(&counted, sizeof counted));
    return counted.count;
}

static RunSummary *find_saved_run(const Gathering *gathering, const PastRun *past, bool may_add) {
    const SavedRun *saved = past->run;
    RunSummary *run = g_hash_table_lookup(gathering->by_id, past->id);
    if (!saved || saved->is_undo)
        return run;
    if (!run && !may_add)
        return NULL;

    return obtain_run(gathering, past->id, saved->agent, saved->project, saved->started);
}

static void add_saved_runs(RunLister *lister, const Gathering *gathering) {
    /* Where the log has been read only in part, a run that it did not name may simply be an older one. */
    bool may_add = !is_full(gathering);
    g_autoptr(GPtrArray) history = history_list();

    for (guint i = 0; i < history->len; i++) {
        const PastRun *past = history->pdata[i];
        RunSummary *run = find_saved_run(gathering, past, may_add);
        if (!run)
            continue;

        run->is_saved = true;
        run->changes = recall_changes(lister, past);
    }
}

static int compare_newest_first(gconstpointer a, gconstpointer b) {
    const RunSummary *first = *(RunSummary *const *)a;
    const RunSummary *second = *(RunSummary *const *)b;
    if (first->started == second->started)
        return 0;

    return first->started > second->started ? -1 : 1;
}

GPtrArray *run_lister_list(RunLister *lister, GDBusConnection *daemon, const RunQuery *query, GError **error) {
    g_autoptr(GPtrArray) runs = g_ptr_array_new_with_free_func(summary_free);
    g_autoptr(GHashTable) by_id = g_hash_table_new(g_str_hash, g_str_equal);
    const Gathering gathering = {query, runs, by_id};

    if (!add_logged_runs(&gathering, daemon, lister->unsealer, error))
        return NULL;
    if (!add_live_runs(&gathering, daemon, error))
        return NULL;
    add_saved_runs(lister, &gathering);

    g_ptr_array_sort(runs, compare_newest_first);
    return g_steal_pointer(&runs);
}
