/*
 * askfirst-gtk: the settings window.
 * askfirst-gtk ID: the dialog for one request, for the daemon. Like askfirst-notify, it goes when its input closes.
 */
#include "base/places.h"
#include "protocol/notifier.h"
#include "protocol/wording/words.h"
#include "ui/gtk/daemon.h"
#include "ui/gtk/dialog.h"
#include "ui/gtk/widgets.h"
#include "ui/gtk/window.h"
#include "ui/notify/screen.h"

#include <glib-unix.h>

static gboolean on_withdrawn(int fd G_GNUC_UNUSED, GIOCondition condition G_GNUC_UNUSED, gpointer loop) {
    g_main_loop_quit(loop);
    return G_SOURCE_REMOVE;
}

static void show_dialog(const Request *request) {
    adw_init();
    widgets_load_style();

    g_autoptr(GMainLoop) loop = g_main_loop_new(NULL, FALSE);
    GtkWindow *dialog = dialog_open(request, NULL);
    g_signal_connect_swapped(dialog, "unrealize", G_CALLBACK(g_main_loop_quit), loop);
    g_unix_fd_add(STDIN_FILENO, G_IO_IN | G_IO_HUP, on_withdrawn, loop);
    g_main_loop_run(loop);

    /* A dialog that was withdrawn is still on screen, and goes with the process. */
    screen_note_change();
}

/* An answer goes to the daemon directly, so the result only says whether the dialog could be shown. */
static PopupResult run_dialog(const char *id) {
    /* Setting up GL takes longer than drawing so small a window without it. */
    g_setenv("GSK_RENDERER", "cairo", FALSE);
    if (!gtk_init_check())
        return POPUP_UNAVAILABLE;

    g_autoptr(GPtrArray) requests = daemon_list_requests(NULL);
    if (!requests)
        return POPUP_UNAVAILABLE;

    const Request *request = records_find_request(requests, id);
    if (request)
        show_dialog(request);
    return POPUP_DISMISSED;
}

static int run_settings(void) {
    /* Without an address, GLib would start a bus of its own. */
    g_autofree char *bus = places_session_bus();
    g_setenv("DBUS_SESSION_BUS_ADDRESS", bus ? bus : "disabled:", TRUE);

    if (!gtk_init_check()) {
        words_say("cannot open a display; in a terminal, use askfirst grants, pending, ps and log");
        return EXIT_FAILURE;
    }

    g_autoptr(AdwApplication) application = adw_application_new(APP_ID, G_APPLICATION_DEFAULT_FLAGS);
    g_signal_connect(application, "startup", widgets_load_style, NULL);
    g_signal_connect(application, "activate", G_CALLBACK(window_present), NULL);
    return g_application_run(G_APPLICATION(application), 0, NULL);
}

int main(int argc, char **argv) {
    /* The desktop finds a window's name and icon by the program's name. */
    g_set_prgname(APP_ID);
    g_set_application_name(APP_NAME);
    gtk_window_set_default_icon_name(APP_ID);

    if (argc > 1)
        return NOTIFIER_EXIT_BASE + (int)run_dialog(argv[1]);
    return run_settings();
}
