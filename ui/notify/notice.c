/*
 * askfirst-notice [WINDOW-PROGRAM]
 *
 * Shows one notification that answers nothing, until the user closes it or standard input ends. Each line of the input
 * is a new text for it: the summary and the lines of the body, with tabs between them. A click starts WINDOW-PROGRAM.
 */
#include "ui/notify/layout.h"
#include "ui/notify/screen.h"

#include <gio/gio.h>
#include <libnotify/notify.h>
#include <stdlib.h>
#include <string.h>
#include <syslog.h>

#define SERVER_NAME "org.freedesktop.Notifications"
#define ICON "dialog-information"

enum { FIRST_REPEAT_S = 10, MAX_REPEATS = 3 };

typedef struct {
    GMainLoop *loop;
    NotifyNotification *notification;
    const char *server; /* the name that it gives itself */
    bool takes_markup;
    char *window_program; /* or NULL */
    guint repeats;
} Notice;

static bool server_takes_markup(void) {
    GList *capabilities = notify_get_server_caps();
    bool found = g_list_find_custom(capabilities, "body-markup", (GCompareFunc)strcmp) != NULL;
    g_list_free_full(capabilities, g_free);
    return found;
}

static void on_click(NotifyNotification *notification G_GNUC_UNUSED, char *key G_GNUC_UNUSED, gpointer data) {
    Notice *notice = data;
    if (!g_main_loop_is_running(notice->loop))
        return;
    g_main_loop_quit(notice->loop);

    char *argv[] = {notice->window_program, NULL};
    g_autoptr(GError) error = NULL;
    if (!g_spawn_async(NULL, argv, NULL, G_SPAWN_DEFAULT, NULL, NULL, NULL, &error))
        syslog(LOG_WARNING, "cannot open the window: %s", error->message);
}

/* A notice that comes or changes its height can move a prompt, so it counts as a change on screen. */
static bool show_text(Notice *notice, const char *line) {
    g_auto(GStrv) parts = g_strsplit(line, "\t", 2);
    if (g_strv_length(parts) != 2)
        return false;

    g_autofree char *plain = layout_without_links(g_strdelimit(parts[1], "\t", '\n'), notice->server);
    g_autofree char *body = notice->takes_markup ? g_markup_escape_text(plain, -1) : g_strdup(plain);
    notify_notification_update(notice->notification, parts[0], body, ICON);

    screen_note_change();
    bool is_shown = notify_notification_show(notice->notification, NULL);
    screen_note_change();
    return is_shown;
}

static gboolean on_input(GIOChannel *input, GIOCondition condition G_GNUC_UNUSED, gpointer data) {
    Notice *notice = data;
    g_autofree char *line = NULL;
    bool has_line = g_io_channel_read_line(input, &line, NULL, NULL, NULL) == G_IO_STATUS_NORMAL;

    if (!has_line || !show_text(notice, g_strchomp(line)))
        g_main_loop_quit(notice->loop);
    return G_SOURCE_CONTINUE;
}

/*
 * GNOME gives a notice no banner while three others are queued, so it is offered again, at growing intervals. That
 * moves no prompt there: one banner shows at a time, and a prompt goes first.
 */
static void repeat(gpointer data) {
    Notice *notice = data;
    notify_notification_show(notice->notification, NULL);

    notice->repeats++;
    if (notice->repeats < MAX_REPEATS)
        g_timeout_add_once((FIRST_REPEAT_S * 1000) << notice->repeats, repeat, notice);
}

/* Exits without closing the notification, since the next server would give its number to another. */
static void on_owner_changed(GDBusConnection *bus G_GNUC_UNUSED, const char *sender G_GNUC_UNUSED,
                             const char *path G_GNUC_UNUSED, const char *interface G_GNUC_UNUSED,
                             const char *name G_GNUC_UNUSED, GVariant *arguments G_GNUC_UNUSED,
                             gpointer data G_GNUC_UNUSED) {
    _exit(EXIT_FAILURE);
}

static void follow_server(GDBusConnection *bus) {
    g_dbus_connection_signal_subscribe(bus, "org.freedesktop.DBus", "org.freedesktop.DBus", "NameOwnerChanged", NULL,
                                       SERVER_NAME, G_DBUS_SIGNAL_FLAGS_NONE, on_owner_changed, NULL, NULL);
}

/* Its urgency is the normal one, so that a server puts the prompts before it. */
static void prepare(Notice *notice) {
    notice->takes_markup = server_takes_markup();
    notice->notification = notify_notification_new("askfirst", NULL, ICON);
    notify_notification_set_timeout(notice->notification, NOTIFY_EXPIRES_NEVER);
    g_signal_connect_swapped(notice->notification, "closed", G_CALLBACK(g_main_loop_quit), notice->loop);

    if (notice->window_program && access(notice->window_program, X_OK) == 0)
        notify_notification_add_action(notice->notification, "default", "Show Requests", on_click, notice, NULL);
}

int main(int argc, char **argv) {
    g_autoptr(GDBusConnection) bus = g_bus_get_sync(G_BUS_TYPE_SESSION, NULL, NULL);
    if (!bus)
        return EXIT_FAILURE;

    /* Under a snap, libnotify would go through the portal, where notifications replace each other. */
    g_setenv("NOTIFY_IGNORE_PORTAL", "1", TRUE);
    notify_init("askfirst");

    /* With no server nothing appears, so no change on screen may be noted: that would hold up the dialog's buttons. */
    g_autofree char *server = NULL;
    if (!notify_get_server_info(&server, NULL, NULL, NULL))
        return EXIT_FAILURE;

    g_autoptr(GMainLoop) loop = g_main_loop_new(NULL, FALSE);
    Notice notice = {.loop = loop, .server = server, .window_program = argc > 1 ? argv[1] : NULL};
    prepare(&notice);
    follow_server(bus);
    if (g_str_equal(server, "gnome-shell"))
        g_timeout_add_once(FIRST_REPEAT_S * 1000, repeat, &notice);

    g_autoptr(GIOChannel) input = g_io_channel_unix_new(STDIN_FILENO);
    g_io_add_watch(input, G_IO_IN | G_IO_HUP, on_input, &notice);
    g_main_loop_run(loop);

    screen_note_change();
    notify_notification_close(notice.notification, NULL);
    screen_note_change();
    g_object_unref(notice.notification);
    return EXIT_SUCCESS;
}
