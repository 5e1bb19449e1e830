#include "ui/gtk/actions.h"

#include "protocol/wording/words.h"
#include "ui/gtk/adder.h"
#include "ui/gtk/daemon.h"
#include "ui/gtk/dialog.h"
#include "ui/gtk/stopping.h"
#include "ui/gtk/widgets.h"
#include "ui/gtk/window.h"

static GtkWindow *open_dialog; /* a weak pointer, so NULL once the dialog has closed */

static void on_review(GSimpleAction *action G_GNUC_UNUSED, GVariant *argument, gpointer window) {
    const char *id = g_variant_get_string(argument, NULL);
    const Request *request = records_find_request(daemon_snapshot()->requests, id);
    if (!request)
        return;

    g_set_weak_pointer(&open_dialog, dialog_open(request, window));
}

void actions_withdraw_dialog(void) {
    if (!open_dialog)
        return;

    const char *id = dialog_request_id(open_dialog);
    if (!records_find_request(daemon_snapshot()->requests, id))
        gtk_window_close(open_dialog);
}

static void on_stop(GSimpleAction *action G_GNUC_UNUSED, GVariant *argument, gpointer window) {
    g_autofree char *id = g_variant_dup_string(argument, NULL);
    const ListedRun *run = records_find_run(daemon_snapshot()->runs, id);
    if (!run)
        return;

    g_autofree char *heading = g_strdup_printf("Stop %s?", run->agent);
    const char *body = "It will end, with every program that it started. Unsaved work will be lost.";
    char *run_ids[] = {id, NULL};
    stopping_offer(window, heading, body, "_Cancel", run_ids);
}

static void report_failure(const GError *error) {
    g_autofree char *message = words_visible(error->message);
    window_toast(message, NULL);
}

static void on_revoke(GSimpleAction *action G_GNUC_UNUSED, GVariant *argument, gpointer window) {
    const char *id = g_variant_get_string(argument, NULL);
    const Grant *grant = records_find_grant(daemon_snapshot()->grants, id);
    if (!grant)
        return;

    g_autoptr(GError) error = NULL;
    g_auto(GStrv) unaffected_runs = daemon_revoke(id, &error);
    if (!unaffected_runs) {
        report_failure(error);
        return;
    }
    stopping_report_unaffected(window, unaffected_runs);

    /* The grant of one run gets no Undo, since the run may be gone by the time of the click. */
    const Grant *restorable = grant->run ? NULL : grant;
    window_toast(grant->verdict == VERDICT_ALLOW ? "Permission revoked" : "Denial removed", restorable);
}

static void on_restore(GSimpleAction *action G_GNUC_UNUSED, GVariant *argument, gpointer window) {
    g_autoptr(GError) error = NULL;
    Grant grant;
    if (!grant_from_variant(argument, &grant, &error)) {
        report_failure(error);
        return;
    }

    g_auto(GStrv) unaffected_runs = daemon_add_grant(&grant, &error);
    if (!unaffected_runs) {
        report_failure(error);
        return;
    }
    stopping_report_unaffected(window, unaffected_runs);
}

static void on_add(GSimpleAction *action G_GNUC_UNUSED, GVariant *argument G_GNUC_UNUSED, gpointer window) {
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
