/* watch: answers every run's requests in this terminal, one key each. */
#include "protocol/client.h"
#include "protocol/wording/words.h"
#include "ui/cli/commands.h"
#include "ui/cli/usage.h"
#include "ui/terminal/card.h"

#include <glib-unix.h>
#include <stdio.h>
#include <sys/ioctl.h>
#include <termios.h>

enum { RECONNECT_MS = 200 };

typedef struct {
    GDBusConnection *daemon;
    GVariant *shown; /* or NULL */
    guint height;
    CardKeys keys;
    struct termios modes;
    GError *error;
    bool is_done;
} Watch;

static void erase(Watch *watch) {
    if (watch->height)
        printf("\033[%uA\r\033[J", watch->height);
    watch->height = 0;
}

static void conclude(Watch *watch, const char *outcome) {
    erase(watch);
    printf("%s: %s\n", field_get(watch->shown, "summary"), outcome);
    g_clear_pointer(&watch->shown, g_variant_unref);
}

/* The request on screen stays there until it is settled, so that a key never answers another. */
static void refresh(void *data) {
    Watch *watch = data;
    g_autoptr(GVariant) reply = client_call(watch->daemon, "ListPending", NULL, NULL);
    g_autoptr(GVariant) all = reply ? g_variant_get_child_value(reply, 0) : NULL;
    gsize count = all ? g_variant_n_children(all) : 0;
    bool still_waits = false;
    for (gsize i = 0; watch->shown && i < count; i++) {
        g_autoptr(GVariant) request = g_variant_get_child_value(all, i);
        still_waits = still_waits || g_str_equal(field_get(request, "id"), field_get(watch->shown, "id"));
    }
    if (watch->shown && !still_waits)
        conclude(watch, "Answered elsewhere, or withdrawn");
    if (!watch->shown && count) {
        watch->shown = g_variant_get_child_value(all, 0);
        card_keys_reset(&watch->keys);
    }

    struct winsize size = {0};
    ioctl(STDOUT_FILENO, TIOCGWINSZ, &size);
    g_auto(GStrv) lines =
        watch->shown ? card_lines(watch->shown, count - 1, size.ws_col ?: 80, (size.ws_row ?: 24) - 1) : NULL;
    erase(watch);
    for (; lines && lines[watch->height]; watch->height++)
        puts(lines[watch->height]);
    fflush(stdout);
}

static void attach(gpointer data);

static void on_closed(Watch *watch) {
    g_timeout_add_once(RECONNECT_MS, attach, watch);
}

static void attach(gpointer data) {
    Watch *watch = data;
    g_clear_object(&watch->daemon);
    watch->daemon = client_connect(&watch->error);
    g_autoptr(GVariant) reply = watch->daemon ? client_call(watch->daemon, "Watch", NULL, &watch->error) : NULL;
    if (!reply)
        return;
    client_on_change(watch->daemon, refresh, watch);
    g_signal_connect_swapped(watch->daemon, "closed", G_CALLBACK(on_closed), watch);
    refresh(watch);
}

static gboolean on_keys(int fd, GIOCondition condition G_GNUC_UNUSED, gpointer data) {
    Watch *watch = data;
    char bytes[256];
    ssize_t size = read(fd, bytes, sizeof bytes);
    watch->is_done = size <= 0 || (size == 1 && (bytes[0] == 'q' || (cc_t)bytes[0] == watch->modes.c_cc[VEOF]));
    const CardAnswer *answer =
        watch->shown && !watch->is_done ? card_keys_feed(&watch->keys, watch->shown, bytes, size) : NULL;
    if (answer) {
        g_autoptr(GError) error = NULL;
        g_autoptr(GVariant) reply =
            client_call(watch->daemon, "Answer", card_answer_arguments(watch->shown, answer), &error);
        g_autofree char *outcome = words_visible(reply ? answer->outcome : error->message);
        conclude(watch, outcome);
        refresh(watch);
    }
    return G_SOURCE_CONTINUE;
}

static gboolean on_signal(gpointer watch) {
    return ((Watch *)watch)->is_done = true;
}

int command_watch(int argc, char **argv) {
    g_autoptr(GError) error = NULL;
    g_auto(GStrv) operands =
        usage_parse(&(Usage){NULL, "Answers the requests of all runs here, one key each.", NULL}, argc, argv, &error);
    if (!operands)
        return report_usage(error);
    static Watch watch;
    if (tcgetattr(STDIN_FILENO, &watch.modes) < 0 &&
        !fail(&error, "watch needs a terminal; in a script, use askfirst pending and allow"))
        return report_failure(error);

    /* Stopped, it would count as somebody who can be asked. */
    struct termios single_keys = watch.modes;
    single_keys.c_lflag &= ~(ICANON | ECHO);
    single_keys.c_cc[VMIN] = 1;
    single_keys.c_cc[VSUSP] = single_keys.c_cc[VQUIT] = _POSIX_VDISABLE;
    g_unix_signal_add(SIGINT, on_signal, &watch);
    g_unix_signal_add(SIGTERM, on_signal, &watch);
    g_unix_fd_add(STDIN_FILENO, G_IO_IN | G_IO_HUP, on_keys, &watch);
    tcsetattr(STDIN_FILENO, TCSAFLUSH, &single_keys);

    attach(&watch);
    erase(&watch);
    if (!watch.error) {
        puts("Waiting for requests. Press q to quit.");
        refresh(&watch);
    }
    while (!watch.is_done && !watch.error)
        g_main_context_iteration(NULL, TRUE);
    erase(&watch);
    tcsetattr(STDIN_FILENO, TCSAFLUSH, &watch.modes);
    return watch.error ? report_failure(watch.error) : EXIT_SUCCESS;
}
