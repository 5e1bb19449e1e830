#include "ui/gtk/stopping.h"

#include "ui/gtk/confirm.h"
#include "ui/gtk/daemon.h"

static void stop_runs(gpointer run_ids) {
    for (char **id = run_ids; *id; id++)
        daemon_stop_run(*id);
}

void stopping_offer(GtkWindow *window, const char *heading, const char *body, const char *cancel_label, GStrv run_ids) {
    Confirmation question = {.heading = heading, .body = body, .decline = cancel_label, .accept = "_Stop Run"};
    confirm(window, &question, stop_runs, g_strdupv(run_ids), (GDestroyNotify)g_strfreev);
}

void stopping_report_unaffected(GtkWindow *window, GStrv run_ids) {
    if (!run_ids[0])
        return;

    const char *body = "The kernel gave it this access when it started, so it has it until it ends.";
    stopping_offer(window, "A Run Keeps This Access", body, "_Keep Running", run_ids);
}
