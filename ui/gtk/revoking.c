#include "ui/gtk/revoking.h"

#include "protocol/client.h"
#include "protocol/wording/words.h"
#include "ui/gtk/agent_sheet.h"
#include "ui/gtk/background.h"
#include "ui/gtk/confirm.h"
#include "ui/gtk/daemon.h"
#include "ui/gtk/stopping.h"
#include "ui/gtk/window.h"

enum { MAX_LISTED = 100 };

typedef struct {
    GtkWindow *window;
    GVariant *grants;      /* aa{sv} */
    guint done;            /* how many of them have been revoked or added */
    GPtrArray *restorable; /* of a{sv}: the arguments that would add the revoked ones again */
    GHashTable *unaffected_runs;
    GError *error; /* the first */
} Batch;

static Batch *batch_new(GtkWindow *window, GVariant *grants) {
    Batch *batch = g_new0(Batch, 1);
    batch->window = window;
    batch->grants = g_variant_ref_sink(grants);
    batch->restorable = g_ptr_array_new_with_free_func((GDestroyNotify)g_variant_unref);
    batch->unaffected_runs = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    return batch;
}

static void batch_free(Batch *batch) {
    g_clear_error(&batch->error);
    g_hash_table_unref(batch->unaffected_runs);
    g_ptr_array_unref(batch->restorable);
    g_variant_unref(batch->grants);
    g_free(batch);
}

/* On the other thread */

/* Each returns the IDs of the live runs that the change does not reach, or NULL if it fails. */
typedef GStrv (*GrantCall)(Batch *batch, GDBusConnection *daemon, GVariant *fields, GError **error);

static GStrv revoke_one(Batch *batch, GDBusConnection *daemon, GVariant *fields, GError **error) {
    Grant grant;
    if (!grant_from_variant(fields, &grant, error))
        return NULL;

    GVariantBuilder which = G_VARIANT_BUILDER_INIT(G_VARIANT_TYPE_VARDICT);
    field_text(&which, "id", grant.id);
    field_text(&which, "by", decider_name(DECIDER_DIALOG));
    g_autoptr(GVariant) reply = client_call(daemon, "Revoke", g_variant_new("(a{sv})", &which), error);
    if (!reply)
        return NULL;

    /* The grant of one run gets no Undo, since the run may be gone by the time of the click. */
    if (!grant.run)
        g_ptr_array_add(batch->restorable, g_variant_ref_sink(grant_to_variant(&grant, DECIDER_DIALOG)));

    GStrv unaffected_runs;
    g_variant_get(reply, "(^asu)", &unaffected_runs, NULL);
    return unaffected_runs;
}

static GStrv add_one(Batch *batch G_GNUC_UNUSED, GDBusConnection *daemon, GVariant *fields, GError **error) {
    g_autoptr(GVariant) reply = client_call(daemon, "AddGrant", g_variant_new("(@a{sv})", fields), error);
    if (!reply)
        return NULL;

    GStrv unaffected_runs;
    g_variant_get(reply, "(s^as)", NULL, &unaffected_runs);
    return unaffected_runs;
}

/* One grant that fails, perhaps because it has just expired, does not stop the rest. */
static void call_for_each(Batch *batch, GrantCall call) {
    g_autoptr(GDBusConnection) daemon = client_connect(&batch->error);
    if (!daemon)
        return;

    for (gsize i = 0; i < g_variant_n_children(batch->grants); i++) {
        g_autoptr(GVariant) fields = g_variant_get_child_value(batch->grants, i);
        g_auto(GStrv) runs = call(batch, daemon, fields, batch->error ? NULL : &batch->error);
        if (!runs)
            continue;

        batch->done++;
        for (char **run = runs; *run; run++)
            g_hash_table_add(batch->unaffected_runs, g_strdup(*run));
    }
}

static void revoke_all(gpointer batch) {
    call_for_each(batch, revoke_one);
}

static void add_all(gpointer batch) {
    call_for_each(batch, add_one);
}

/* Saying how it went */

static void report_and_free(gpointer job) {
    Batch *batch = job;
    g_autofree GStrv runs = (GStrv)g_hash_table_get_keys_as_array(batch->unaffected_runs, NULL);
    stopping_report_unaffected(batch->window, runs);

    if (batch->error) {
        g_autofree char *message = words_visible(batch->error->message);
        window_toast(message, NULL);
    }
    batch_free(batch);
}

static char *describe_revoked(const Batch *batch) {
    if (g_variant_n_children(batch->grants) > 1)
        return g_strdup_printf("%u revoked", batch->done);

    g_autoptr(GVariant) only = g_variant_get_child_value(batch->grants, 0);
    bool is_denial = g_strcmp0(field_get(only, "verdict"), verdict_name(VERDICT_DENY)) == 0;
    return g_strdup(is_denial ? "Denial removed" : "Permission revoked");
}

static void report_revoked(gpointer job) {
    Batch *batch = job;
    if (batch->done > 0) {
        const GPtrArray *restorable = batch->restorable;
        GVariant *undo =
            restorable->len ? g_variant_new_array(NULL, (GVariant **)restorable->pdata, restorable->len) : NULL;
        g_autofree char *text = describe_revoked(batch);
        window_toast(text, undo);
    }
    report_and_free(batch);
}

/* Starting */

/* A floating aa{sv}. */
static GVariant *find_grants(GStrv ids) {
    GVariantBuilder grants = G_VARIANT_BUILDER_INIT(G_VARIANT_TYPE("aa{sv}"));
    for (char **id = ids; *id; id++) {
        const ListedGrant *listed = records_find_grant(daemon_snapshot()->grants, *id);
        if (listed)
            g_variant_builder_add_value(&grants, listed->fields);
    }
    return g_variant_builder_end(&grants);
}

void revoking_start(GtkWindow *window, GStrv ids) {
    background_run(revoke_all, report_revoked, batch_new(window, find_grants(ids)));
}

void revoking_undo(GtkWindow *window, GVariant *grants) {
    background_run(add_all, report_and_free, batch_new(window, grants));
}

static void on_agreed(gpointer data) {
    const Batch *offered = data;
    background_run(revoke_all, report_revoked, batch_new(offered->window, offered->grants));
}

static char *list_titles(GVariant *grants) {
    GString *lines = g_string_new("");
    gsize count = g_variant_n_children(grants);

    for (gsize i = 0; i < MIN(count, MAX_LISTED); i++) {
        g_autoptr(GVariant) fields = g_variant_get_child_value(grants, i);
        Grant grant;
        if (!grant_from_variant(fields, &grant, NULL))
            continue;

        g_autofree char *title = agent_sheet_title(grant.verdict, grant.kind, grant.target);
        g_string_append_printf(lines, "%s\n", title);
    }

    if (count > MAX_LISTED)
        g_string_append_printf(lines, "and %" G_GSIZE_FORMAT " more", count - MAX_LISTED);
    return g_strchomp(g_string_free(lines, FALSE));
}

void revoking_offer(GtkWindow *window, const char *reason, GStrv ids) {
    Batch *offered = batch_new(window, find_grants(ids));
    gsize count = g_variant_n_children(offered->grants);

    g_autofree char *heading = g_strdup_printf("Revoke %" G_GSIZE_FORMAT " Grant%s?", count, count == 1 ? "" : "s");
    g_autofree char *listing = list_titles(offered->grants);
    Confirmation question = {heading, reason, listing, "_Cancel", "_Revoke"};
    confirm(window, &question, on_agreed, offered, (GDestroyNotify)batch_free);
}
