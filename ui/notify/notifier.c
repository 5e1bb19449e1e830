/*
 * askfirst-notify ID SUMMARY BODY REMEMBER-LABEL DIALOG-LABEL [OPTION…]
 *
 * Shows one prompt and exits with its result. An empty label is an action that is not offered. The prompt is taken down
 * when standard input closes, which covers the daemon's death as well. After a click that opens the dialog, it prints
 * the server's activation token, if there is one. protocol/notifier.h has the options.
 */
#include "protocol/notifier.h"

#include "ui/notify/layout.h"
#include "ui/notify/screen.h"

#include <gio/gio.h>
#include <glib-unix.h>
#include <libnotify/notify.h>
#include <stdio.h>
#include <string.h>

#define SERVER_NAME "org.freedesktop.Notifications"
#define SERVER_PATH "/org/freedesktop/Notifications"
#define BODY_ACTION "default" /* the key that servers send for a click on the body */
#define TOO_SOON "That click came too soon to count. Wait a second, and answer again."

enum { EXIT_USAGE = 2 };

/* The buttons that allow. */
typedef enum { OFFER_USUAL, OFFER_NONE, OFFER_LOCAL_PORT, OFFER_MASKED } Offer;

typedef struct {
    const char *id;
    const char *summary;
    const char *body;
    const char *command;
    const char *allow_label;
    const char *remember_label;
    const char *dialog_label;
    Offer offer;
} Prompt;

/* One showing of the prompt. */
typedef struct {
    const Prompt *prompt;
    GMainLoop *loop;
    PopupResult result;
    bool was_too_soon; /* a click that allows came before the screen was steady */
} Banner;

/* What libnotify hands back for an action. */
typedef struct {
    Banner *banner;
    PopupResult result;
} Action;

static bool result_allows(PopupResult result) {
    return result == POPUP_ALLOW || result == POPUP_REMEMBER;
}

static void on_action(NotifyNotification *notification, char *key G_GNUC_UNUSED, gpointer data) {
    const Action *action = data;
    Banner *banner = action->banner;

    /* Only the first thing that happens to a banner counts. */
    if (!g_main_loop_is_running(banner->loop))
        return;
    g_main_loop_quit(banner->loop);

    const char *token = notify_notification_get_activation_token(notification);
    if (token && action->result == POPUP_CLICKED)
        dprintf(STDOUT_FILENO, "%s", token);

    if (result_allows(action->result) && !screen_is_steady())
        banner->was_too_soon = true;
    else
        banner->result = action->result;
}

static gboolean on_withdrawn(int fd G_GNUC_UNUSED, GIOCondition condition G_GNUC_UNUSED, gpointer data) {
    Banner *banner = data;
    g_main_loop_quit(banner->loop);
    return G_SOURCE_CONTINUE;
}

/* Exits without closing the notification, since the next server would give its number to another. */
static void on_server_gone(GDBusConnection *bus G_GNUC_UNUSED, const char *name G_GNUC_UNUSED, gpointer data) {
    const Banner *banner = data;
    _exit(NOTIFIER_EXIT_BASE + (int)banner->result);
}

static void on_any_banner_closed(GDBusConnection *bus G_GNUC_UNUSED, const char *sender G_GNUC_UNUSED,
                                 const char *path G_GNUC_UNUSED, const char *interface G_GNUC_UNUSED,
                                 const char *name G_GNUC_UNUSED, GVariant *arguments G_GNUC_UNUSED,
                                 gpointer data G_GNUC_UNUSED) {
    screen_note_change();
}

/* Another program's banner can hide a prompt too. Some servers tell everybody when one closes. */
static void follow_other_banners(GDBusConnection *bus) {
    g_dbus_connection_signal_subscribe(bus, SERVER_NAME, SERVER_NAME, "NotificationClosed", SERVER_PATH, NULL,
                                       G_DBUS_SIGNAL_FLAGS_NONE, on_any_banner_closed, NULL, NULL);
}

static bool server_has(const char *capability) {
    GList *capabilities = notify_get_server_caps();
    bool found = g_list_find_custom(capabilities, capability, (GCompareFunc)strcmp) != NULL;
    g_list_free_full(capabilities, g_free);
    return found;
}

static void add_action(NotifyNotification *notification, Banner *banner, const char *key, const char *label,
                       PopupResult result) {
    if (label[0] == '\0')
        return;

    Action *action = g_new(Action, 1);
    action->banner = banner;
    action->result = result;
    notify_notification_add_action(notification, key, label, on_action, action, g_free);
}

/* The key holds the request's ID, so that a button of another notification with the same number does nothing. */
static void add_button(NotifyNotification *notification, Banner *banner, const char *name, const char *label,
                       PopupResult result) {
    g_autofree char *key = g_strconcat(name, "-", banner->prompt->id, NULL);
    add_action(notification, banner, key, label, result);
}

static void add_actions(NotifyNotification *notification, Banner *banner) {
    const Prompt *prompt = banner->prompt;

    if (prompt->offer == OFFER_LOCAL_PORT)
        add_button(notification, banner, "allow", prompt->allow_label, POPUP_ALLOW);
    if (prompt->offer == OFFER_MASKED) {
        add_button(notification, banner, "allow", prompt->allow_label, POPUP_ALLOW);
        add_button(notification, banner, "remember", prompt->remember_label, POPUP_REMEMBER);
    }

    add_button(notification, banner, "deny", "Deny", POPUP_DENY);
    if (prompt->offer == OFFER_USUAL) {
        add_button(notification, banner, "allow", prompt->allow_label, POPUP_ALLOW);
        add_button(notification, banner, "remember", prompt->remember_label, POPUP_REMEMBER);
    } else {
        add_button(notification, banner, "review", prompt->dialog_label, POPUP_CLICKED);
    }
    add_action(notification, banner, BODY_ACTION, prompt->dialog_label, POPUP_CLICKED);
}

static char *body_for_server(const Prompt *prompt, const char *complaint) {
    g_autofree char *server = NULL;
    notify_get_server_info(&server, NULL, NULL, NULL);

    BodyParts parts = {
        .summary = prompt->summary,
        .facts = prompt->body,
        .command = prompt->command,
        .complaint = complaint,
        .has_dialog = prompt->dialog_label[0] != '\0',
        .has_actions = server_has("actions"),
    };
    g_autofree char *plain = layout_body(&parts, server);
    if (server_has("body-markup"))
        return g_markup_escape_text(plain, -1);
    return g_steal_pointer(&plain);
}

static NotifyNotification *notification_new(Banner *banner, const char *complaint) {
    g_autofree char *body = body_for_server(banner->prompt, complaint);
    NotifyNotification *notification = notify_notification_new(banner->prompt->summary, body, "dialog-password");

    /* GNOME keeps only critical notifications on screen. */
    notify_notification_set_urgency(notification, NOTIFY_URGENCY_CRITICAL);
    notify_notification_set_timeout(notification, NOTIFY_EXPIRES_NEVER);

    add_actions(notification, banner);
    g_signal_connect_swapped(notification, "closed", G_CALLBACK(g_main_loop_quit), banner->loop);
    return notification;
}

static void wait_for_end(Banner *banner) {
    guint server_watch = g_bus_watch_name(G_BUS_TYPE_SESSION, SERVER_NAME, G_BUS_NAME_WATCHER_FLAGS_NONE, NULL,
                                          on_server_gone, banner, NULL);
    guint input_watch = g_unix_fd_add(STDIN_FILENO, G_IO_IN | G_IO_HUP, on_withdrawn, banner);

    g_main_loop_run(banner->loop);

    g_source_remove(input_watch);
    g_bus_unwatch_name(server_watch);
}

/*
 * Shows the prompt until something ends it. The change on screen is noted both before and after each call to the
 * server, because the server makes it at some moment in between, and may be slow to reply.
 */
static void show_banner(Banner *banner, const char *complaint) {
    NotifyNotification *notification = notification_new(banner, complaint);

    screen_note_change();
    if (notify_notification_show(notification, NULL)) {
        screen_note_change();
        wait_for_end(banner);

        screen_note_change();
        notify_notification_close(notification, NULL);
        screen_note_change();
    } else {
        banner->result = POPUP_UNAVAILABLE;
    }

    g_object_unref(notification);
}

/* A server takes a banner down at any click. So a click that came too soon is ignored by showing a new banner. */
static PopupResult show_prompt(const Prompt *prompt) {
    g_autoptr(GMainLoop) loop = g_main_loop_new(NULL, FALSE);
    const char *complaint = NULL;

    while (true) {
        Banner banner = {.prompt = prompt, .loop = loop, .result = POPUP_DISMISSED};
        show_banner(&banner, complaint);
        if (!banner.was_too_soon)
            return banner.result;

        complaint = TOO_SOON;
    }
}

static PopupResult run_prompt(Prompt *prompt) {
    g_autoptr(GDBusConnection) bus = g_bus_get_sync(G_BUS_TYPE_SESSION, NULL, NULL);
    if (!bus)
        return POPUP_UNAVAILABLE;

    /* In a snap or a Flatpak, libnotify would use the portal, where each prompt replaces the last. */
    g_setenv("NOTIFY_IGNORE_PORTAL", "1", TRUE);
    notify_init("askfirst");
    bool has_dialog = prompt->dialog_label[0] != '\0';
    if (has_dialog && !server_has("actions"))
        return POPUP_WANTS_DIALOG;

    /* Without the shared record, a click that was meant for another prompt cannot be told from an answer. */
    if (!screen_note_change())
        prompt->offer = OFFER_NONE;

    follow_other_banners(bus);
    return show_prompt(prompt);
}

static bool parse_option(const char *option, Prompt *prompt) {
    if (g_str_equal(option, NOTIFIER_NO_ALLOW))
        prompt->offer = OFFER_NONE;
    else if (g_str_equal(option, NOTIFIER_LOCAL_PORT))
        prompt->offer = OFFER_LOCAL_PORT;
    else if (g_str_equal(option, NOTIFIER_MASKED))
        prompt->offer = OFFER_MASKED;
    else if (g_str_has_prefix(option, NOTIFIER_ALLOW_LABEL))
        prompt->allow_label = option + strlen(NOTIFIER_ALLOW_LABEL);
    else if (g_str_has_prefix(option, NOTIFIER_COMMAND))
        prompt->command = option + strlen(NOTIFIER_COMMAND);
    else
        return false;

    return true;
}

/* The daemon of an earlier release may still be running, and gives no more than the five operands. */
static bool parse_arguments(int argc, char **argv, Prompt *prompt) {
    if (argc < 6)
        return false;

    *prompt = (Prompt){
        .id = argv[1],
        .summary = argv[2],
        .body = argv[3],
        .remember_label = argv[4],
        .dialog_label = argv[5],
        .allow_label = "Allow",
        .offer = OFFER_USUAL,
    };

    for (int i = 6; i < argc; i++)
        if (!parse_option(argv[i], prompt))
            return false;
    return true;
}

int main(int argc, char **argv) {
    Prompt prompt;
    if (!parse_arguments(argc, argv, &prompt)) {
        fputs("askfirst-notify is started by askfirstd\n", stderr);
        return EXIT_USAGE;
    }

    return NOTIFIER_EXIT_BASE + (int)run_prompt(&prompt);
}
