#include "daemon/chain.h"

#define PARAMETERS                                                                                                     \
    ":time, :event, :agent, :project, :run, :kind, :target, :path, :verdict, :scope, :expires, :by, :request, :grant," \
    " :program, :command, :count"

/* The sequence remembers entries that were cut off the end, so that they leave a gap. */
#define LAST_ID                                                                                                        \
    "max(ifnull((SELECT seq FROM sqlite_sequence WHERE name = 'log'), 0), ifnull((SELECT max(id) FROM log), 0))"

/* The chain starts after the entry that the latest pruning names as "ID:HASH", or else after entry 0. */
#define START                                                                                                          \
    "WITH anchor (head) AS (SELECT ifnull((SELECT CAST(target AS TEXT) FROM log WHERE event = 'prune'"                 \
    "                                       ORDER BY id DESC LIMIT 1), '0:')),"                                        \
    " start (id, hash) AS MATERIALIZED (SELECT CAST(head AS INTEGER), substr(head, instr(head, ':') + 1) FROM anchor)"

void chain_append(Store *store, GVariantDict *entry) {
    g_variant_dict_insert(entry, "time", "x", g_get_real_time());
    store_note(store,
               "INSERT INTO log (id, " CHAIN_COLUMNS ", hash) VALUES (" LAST_ID " + 1, " PARAMETERS ","
               " digest(ifnull((SELECT hash FROM log ORDER BY id DESC LIMIT 1), ''), " LAST_ID " + 1, " PARAMETERS "))",
               g_variant_dict_end(entry));
}

/* One statement, so that it sees one state of the log while the daemon goes on writing. */
static GVariant *survey(Store *store, GVariant *options, GError **error) {
    g_autoptr(GVariant) rows = store_query(
        store,
        START ", broken (id) AS MATERIALIZED ("
              "  SELECT ifnull((SELECT id FROM log AS entry WHERE hash IS NOT digest("
              "    iif(id = (SELECT id + 1 FROM start), (SELECT hash FROM start),"
              "        (SELECT hash FROM log WHERE id = entry.id - 1)), id, " CHAIN_COLUMNS ")"
              "    OR id > (SELECT id + 1 FROM start) AND NOT EXISTS (SELECT 1 FROM log WHERE id = entry.id - 1)"
              "    ORDER BY id LIMIT 1), " LAST_ID " + 1))"
              "SELECT start.id AS start, broken.id AS broken, " LAST_ID " AS last,"
              "  ifnull((SELECT max(id) FROM log WHERE id < broken.id), start.id) AS sound,"
              "  (SELECT id || ':' || hash FROM log ORDER BY id DESC LIMIT 1) AS head,"
              "  CAST(:head AS INTEGER) AS kept_id,"
              "  ifnull((SELECT id || ':' || hash FROM log WHERE id = CAST(:head AS INTEGER)),"
              "         start.id || ':' || start.hash) AS kept"
              " FROM start, broken",
        options, error);
    return rows ? g_variant_get_child_value(rows, 0) : NULL;
}

static bool judge(GVariant *found, const char *kept_head, GError **error) {
    gint64 sound = field_get_number(found, "sound"), broken = field_get_number(found, "broken"),
           kept = field_get_number(found, "kept_id");
    if (sound + 1 < broken)
        return fail(error, "entry %" G_GINT64_FORMAT " of the log was removed", sound + 1);
    if (broken <= field_get_number(found, "last"))
        return fail(error, "entry %" G_GINT64_FORMAT " of the log was changed", broken);
    if (!kept_head || g_strcmp0(kept_head, field_get(found, "kept")) == 0)
        return true;
    if (kept < field_get_number(found, "start"))
        return fail(error, "entry %" G_GINT64_FORMAT " has been pruned, so that head proves nothing any more", kept);
    return fail(error,
                "the log does not lead to that head: it was rewritten or cut at or before entry %" G_GINT64_FORMAT,
                kept);
}

static void verify(GTask *task G_GNUC_UNUSED, gpointer invocation, gpointer path, GCancellable *unused G_GNUC_UNUSED) {
    g_autoptr(GVariant) options = g_variant_get_child_value(g_dbus_method_invocation_get_parameters(invocation), 0);
    g_autoptr(GError) error = NULL;
    g_autoptr(Store) store = store_open(path, &error);
    g_autoptr(GVariant) found = store ? survey(store, options, &error) : NULL;
    if (!found || !judge(found, field_get(options, "head"), &error)) {
        invocation_fail(invocation, error);
        return;
    }
    GVariantBuilder fields = G_VARIANT_BUILDER_INIT(G_VARIANT_TYPE_VARDICT);
    g_variant_builder_add(&fields, "{sv}", "entries",
                          g_variant_new_int64(field_get_number(found, "last") - field_get_number(found, "start")));
    field_text(&fields, "head", field_get(found, "head"));
    g_dbus_method_invocation_return_value(invocation, g_variant_new("(a{sv})", &fields));
}

/* A full log takes seconds, and runs must not wait for that. */
bool chain_on_verify(const Message *message, GError **error G_GNUC_UNUSED) {
    g_autoptr(GTask) task = g_task_new(message->invocation, NULL, NULL, NULL);
    g_task_set_task_data(task, g_strdup(store_path(message->service->store)), g_free);
    g_task_run_in_thread(task, verify);
    return true;
}
