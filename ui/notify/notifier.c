/*
 * askfirst-notify ID SUMMARY BODY REMEMBER-LABEL DIALOG-LABEL: shows one prompt and exits with its result. An empty
 * label is an action that is not offered. It takes the prompt down when its standard input closes, which covers the
 * daemon's death as well.
 */
#include "protocol/notifier.h"

#include "base/base.h"

#include <gio/gio.h>
#include <glib-unix.h>
#include <libnotify/notify.h>
#include <stdio.h>
#include <string.h>

static GMainLoop *loop;
static PopupResult result = POPUP_DISMISSED;

static void on_action(NotifyNotification *notification G_GNUC_UNUSED, char *key G_GNUC_UNUSED, gpointer chosen) {
    if (g_main_loop_is_running(loop))
        result = GPOINTER_TO_INT(chosen);
    g_main_loop_quit(loop);
}

static gboolean on_withdrawn(int fd G_GNUC_UNUSED, GIOCondition condition G_GNUC_UNUSED, gpointer data G_GNUC_UNUSED) {
    g_main_loop_quit(loop);
    return G_SOURCE_REMOVE;
}

/* The next server would hand this notification's number to another. */
static void on_server_gone(GDBusConnection *bus G_GNUC_UNUSED, const char *name G_GNUC_UNUSED,
                           gpointer data G_GNUC_UNUSED) {
    _exit(NOTIFIER_EXIT_BASE + (int)result);
}

static void add_button(NotifyNotification *notification, const char *id, const char *name, const char *label,
                       PopupResult chosen) {
    g_autofree char *key = g_strconcat(name, "-", id, NULL);
    notify_notification_add_action(notification, key, label, on_action, GINT_TO_POINTER(chosen), NULL);
}

static gboolean server_has(const char *capability) {
    GList *capabilities = notify_get_server_caps();
    gboolean found = g_list_find_custom(capabilities, capability, (GCompareFunc)strcmp) != NULL;
    g_list_free_full(capabilities, g_free);
    return found;
}

int main(int argc, char **argv) {
    if (argc != 6) {
        fputs("askfirst-notify is started by askfirstd\n", stderr);
        return 2;
    }
    loop = g_main_loop_new(NULL, FALSE);
    notify_init("askfirst");

    if (argv[5][0] && !server_has("actions"))
        return NOTIFIER_EXIT_BASE + POPUP_WANTS_DIALOG;

    g_autofree char *body = server_has("body-markup") ? g_markup_escape_text(argv[3], -1) : g_strdup(argv[3]);
    NotifyNotification *notification = notify_notification_new(argv[2], body, "dialog-password");
    notify_notification_set_urgency(notification, NOTIFY_URGENCY_CRITICAL); /* GNOME keeps only these on screen. */
    notify_notification_set_timeout(notification, NOTIFY_EXPIRES_NEVER);
    add_button(notification, argv[1], "deny", "Deny", POPUP_DENY);
    add_button(notification, argv[1], "allow", "Allow", POPUP_ALLOW);
    if (argv[4][0])
        add_button(notification, argv[1], "remember", argv[4], POPUP_REMEMBER);
    if (argv[5][0]) /* a click on the body */
        notify_notification_add_action(notification, "default", argv[5], on_action, GINT_TO_POINTER(POPUP_CLICKED),
                                       NULL);
    g_signal_connect_swapped(notification, "closed", G_CALLBACK(g_main_loop_quit), loop);
    if (!notify_notification_show(notification, NULL))
        return NOTIFIER_EXIT_BASE + POPUP_UNAVAILABLE;

    g_bus_watch_name(G_BUS_TYPE_SESSION, "org.freedesktop.Notifications", G_BUS_NAME_WATCHER_FLAGS_NONE, NULL,
                     on_server_gone, NULL, NULL);
    g_unix_fd_add(STDIN_FILENO, G_IO_IN | G_IO_HUP, on_withdrawn, NULL);
    g_main_loop_run(loop);
    notify_notification_close(notification, NULL);
    return NOTIFIER_EXIT_BASE + (int)result;
}
