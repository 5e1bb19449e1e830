#include "ui/gtk/actions.h"

#include "ui/gtk/adder.h"
#include "ui/gtk/daemon.h"
#include "ui/gtk/dialog.h"
#include "ui/gtk/diff_window.h"
#include "ui/gtk/missed.h"
#include "ui/gtk/revoking.h"
#include "ui/gtk/rewinding.h"
#include "ui/gtk/runs_page.h"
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

static void on_allow_missed(GSimpleAction *action G_GNUC_UNUSED, GVariant *argument, gpointer window) {
    missed_offer_allow(window, g_variant_get_string(argument, NULL));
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

static void on_revoke(GSimpleAction *action G_GNUC_UNUSED, GVariant *argument, gpointer window) {
    g_autofree char *id = g_variant_dup_string(argument, NULL);
    revoking_start(window, (char *[]){id, NULL});
}

static void on_restore(GSimpleAction *action G_GNUC_UNUSED, GVariant *argument, gpointer window) {
    revoking_undo(window, argument);
}

static void on_open_run(GSimpleAction *action G_GNUC_UNUSED, GVariant *argument, gpointer window G_GNUC_UNUSED) {
    runs_page_open(g_variant_get_string(argument, NULL));
}

static void on_diff(GSimpleAction *action G_GNUC_UNUSED, GVariant *argument, gpointer window) {
    diff_window_open(window, g_variant_get_string(argument, NULL));
}

static void on_undo(GSimpleAction *action G_GNUC_UNUSED, GVariant *argument, gpointer window) {
    rewinding_offer_undo(window, g_variant_get_string(argument, NULL));
}

static void on_rewind(GSimpleAction *action G_GNUC_UNUSED, GVariant *argument, gpointer window) {
    rewinding_offer_rewind(window, g_variant_get_string(argument, NULL));
}

static void on_show_agent(GSimpleAction *action G_GNUC_UNUSED, GVariant *argument, gpointer window G_GNUC_UNUSED) {
    window_show_agent(g_variant_get_string(argument, NULL));
}

static void on_search(GSimpleAction *action G_GNUC_UNUSED, GVariant *argument G_GNUC_UNUSED,
                      gpointer window G_GNUC_UNUSED) {
    window_search();
}

static void on_add(GSimpleAction *action G_GNUC_UNUSED, GVariant *argument G_GNUC_UNUSED, gpointer window) {
    adder_open(window, window_agent());
}

void actions_add(GtkWindow *window) {
    static const GActionEntry entries[] = {
        {.name = "review", .activate = on_review, .parameter_type = "s"},
        {.name = "allow-missed", .activate = on_allow_missed, .parameter_type = "s"},
        {.name = "stop", .activate = on_stop, .parameter_type = "s"},
        {.name = "revoke", .activate = on_revoke, .parameter_type = "s"},
        {.name = "restore", .activate = on_restore, .parameter_type = "aa{sv}"},
        {.name = "open-run", .activate = on_open_run, .parameter_type = "s"},
        {.name = "diff", .activate = on_diff, .parameter_type = "s"},
        {.name = "undo", .activate = on_undo, .parameter_type = "s"},
        {.name = "rewind", .activate = on_rewind, .parameter_type = "s"},
        {.name = "show-agent", .activate = on_show_agent, .parameter_type = "s"},
        {.name = "search", .activate = on_search},
        {.name = "add", .activate = on_add},
    };
    g_action_map_add_action_entries(G_ACTION_MAP(window), entries, G_N_ELEMENTS(entries), window);
}
