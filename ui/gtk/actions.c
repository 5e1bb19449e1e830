#include "ui/gtk/actions.h"

#include "protocol/wording/words.h"
#include "ui/gtk/adder.h"
#include "ui/gtk/daemon.h"
#include "ui/gtk/dialog.h"
#include "ui/gtk/widgets.h"
#include "ui/gtk/window.h"

static GtkWindow *dialog; /* a weak pointer; the window's name is its request's ID */

static void on_review(GSimpleAction *action G_GNUC_UNUSED, GVariant *id, gpointer window) {
    GVariant *request = records_find(daemon_snapshot()->requests, g_variant_get_string(id, NULL));
    if (!request)
        return;
    g_set_weak_pointer(&dialog, dialog_open(request, window));
    gtk_widget_set_name(GTK_WIDGET(dialog), field_get(request, "id"));
}

void actions_withdraw_dialog(void) {
    if (!dialog)
        return;
    GVariant *request = records_find(daemon_snapshot()->requests, gtk_widget_get_name(GTK_WIDGET(dialog)));
    if (!request)
        gtk_window_close(dialog);
}

static void stop_runs(AdwMessageDialog *question G_GNUC_UNUSED, const char *response G_GNUC_UNUSED, GVariant *runs) {
    for (gsize i = 0; i < g_variant_n_children(runs); i++) {
        g_autoptr(GVariant) run = g_variant_get_child_value(runs, i);
        daemon_send("StopRun", g_variant_new_tuple(&run, 1));
    }
}

static void offer_to_stop(GtkWindow *window, const char *heading, const char *body, const char *refusal,
                          GVariant *runs) {
    AdwMessageDialog *question = ADW_MESSAGE_DIALOG(adw_message_dialog_new(window, heading, body));
    adw_message_dialog_add_responses(question, "close", refusal, "stop", "_Stop Run", NULL);
    adw_message_dialog_set_response_appearance(question, "stop", ADW_RESPONSE_DESTRUCTIVE);
    adw_message_dialog_set_default_response(question, "close");
    g_object_set_data_full(G_OBJECT(question), "runs", g_variant_ref_sink(runs), (GDestroyNotify)g_variant_unref);
    g_signal_connect(question, "response::stop", G_CALLBACK(stop_runs), runs);
    gtk_window_present(GTK_WINDOW(question));
}

static void on_stop(GSimpleAction *action G_GNUC_UNUSED, GVariant *id, gpointer window) {
    GVariant *run = records_find(daemon_snapshot()->runs, g_variant_get_string(id, NULL));
    if (!run)
        return;
    g_autofree char *heading = g_strdup_printf("Stop %s?", field_get(run, "agent"));
    offer_to_stop(window, heading, "It will end, with every program that it started. Unsaved work will be lost.",
                  "_Cancel", g_variant_new_array(NULL, &id, 1));
}

void actions_report_unaffected(GtkWindow *window, GVariant *runs) {
    if (g_variant_n_children(runs))
        offer_to_stop(window, "A Run Keeps This Access",
                      "The kernel gave it this access when it started, so it has it until it ends.", "_Keep Running",
                      runs);
}

/* Calls AddGrant or Revoke, and tells the user where that fails or falls short. */
static bool change_grants(GtkWindow *window, const char *method, GVariant *fields) {
    g_auto(GVariantDict) argument = G_VARIANT_DICT_INIT(fields);
    g_variant_dict_insert(&argument, "by", "s", "dialog");
    g_autoptr(GError) error = NULL;
    g_autoptr(GVariant) reply = daemon_call(method, g_variant_new("(@a{sv})", g_variant_dict_end(&argument)), &error);
    if (!reply) {
        g_autofree char *failure = words_visible(error->message);
        window_toast(failure, NULL);
        return false;
    }
    g_autoptr(GVariant) unaffected = g_variant_get_child_value(reply, g_str_equal(method, "Revoke") ? 0 : 1);
    actions_report_unaffected(window, unaffected);
    return true;
}

static void on_revoke(GSimpleAction *action G_GNUC_UNUSED, GVariant *id, gpointer window) {
    GVariant *grant = records_find(daemon_snapshot()->grants, g_variant_get_string(id, NULL));
    g_autoptr(GVariant) which = g_variant_ref_sink(g_variant_new_parsed("{'id': <%@s>}", id));
    if (!grant || !change_grants(window, "Revoke", which))
        return;
    bool was_allow = g_str_equal(field_get(grant, "verdict"), "allow");
    /* By the time of an undo, a grant's run may be gone. */
    window_toast(was_allow ? "Permission revoked" : "Denial removed", field_get(grant, "run") ? NULL : grant);
}

static void on_restore(GSimpleAction *action G_GNUC_UNUSED, GVariant *grant, gpointer window) {
    change_grants(window, "AddGrant", grant);
}

static void on_add(GSimpleAction *action G_GNUC_UNUSED, GVariant *nothing G_GNUC_UNUSED, gpointer window) {
    adder_open(window, window_agent());
}

void actions_add(GtkWindow *window) {
    static const GActionEntry entries[] = {
        {.name = "review", .activate = on_review, .parameter_type = "s"},
        {.name = "stop", .activate = on_stop, .parameter_type = "s"},
        {.name = "revoke", .activate = on_revoke, .parameter_type = "s"},
        {.name = "restore", .activate = on_restore, .parameter_type = "a{sv}"},
        {.name = "add", .activate = on_add},
    };
    g_action_map_add_action_entries(G_ACTION_MAP(window), entries, G_N_ELEMENTS(entries), window);
}
