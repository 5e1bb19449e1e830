#include "ui/gtk/stopping.h"

#include "ui/gtk/daemon.h"

#include <adwaita.h>

static void on_stop_confirmed(AdwMessageDialog *question G_GNUC_UNUSED, const char *response G_GNUC_UNUSED,
                              GStrv run_ids) {
    for (char **id = run_ids; *id; id++)
        daemon_stop_run(*id);
}

void stopping_offer(GtkWindow *window, const char *heading, const char *body, const char *cancel_label, GStrv run_ids) {
    AdwMessageDialog *question = ADW_MESSAGE_DIALOG(adw_message_dialog_new(window, heading, body));
    adw_message_dialog_add_responses(question, "close", cancel_label, "stop", "_Stop Run", NULL);
    adw_message_dialog_set_response_appearance(question, "stop", ADW_RESPONSE_DESTRUCTIVE);
    adw_message_dialog_set_default_response(question, "close");

    GStrv own_ids = g_strdupv(run_ids);
    g_object_set_data_full(G_OBJECT(question), "runs", own_ids, (GDestroyNotify)g_strfreev);
    g_signal_connect(question, "response::stop", G_CALLBACK(on_stop_confirmed), own_ids);
    gtk_window_present(GTK_WINDOW(question));
}

void stopping_report_unaffected(GtkWindow *window, GStrv run_ids) {
    if (!run_ids[0])
        return;

    const char *body = "The kernel gave it this access when it started, so it has it until it ends.";
    stopping_offer(window, "A Run Keeps This Access", body, "_Keep Running", run_ids);
}
