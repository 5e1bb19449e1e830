/* watch: answers every run's requests in this terminal. */
#include "protocol/client.h"
#include "protocol/wording/words.h"
#include "ui/cli/commands.h"
#include "ui/cli/ending.h"
#include "ui/cli/usage.h"
#include "ui/terminal/card.h"
#include "ui/terminal/keyboard.h"

#include <glib-unix.h>
#include <stdio.h>
#include <sys/ioctl.h>
#include <termios.h>

enum { RECONNECT_MS = 200 };

typedef struct {
    GDBusConnection *daemon;
    Request *shown; /* or NULL */
    guint waiting;  /* how many other requests there are */
    guint height;   /* of the card on screen */
    Keyboard keyboard;
    struct termios modes; /* as they were found */
    GError *error;        /* ends the command */
    bool is_done;
} Watch;

static void erase_card(Watch *watch) {
    if (watch->height > 0)
        printf("\033[%uA\r\033[J", watch->height);
    watch->height = 0;
}

static void draw_card(Watch *watch) {
    struct winsize reported = {0};
    ioctl(STDOUT_FILENO, TIOCGWINSZ, &reported);
    g_auto(GStrv) lines = card_lines(watch->shown, &watch->keyboard.keys, watch->waiting, card_screen_size(reported));

    erase_card(watch);
    for (guint i = 0; lines[i]; i++)
        puts(lines[i]);
    watch->height = g_strv_length(lines);
    fflush(stdout);
}

/* Replaces the card with a line that stays. */
static void close_card(Watch *watch, const char *line) {
    keyboard_hide(&watch->keyboard);
    g_clear_pointer(&watch->shown, request_free);

    erase_card(watch);
    puts(line);
    fflush(stdout);
}

static void close_card_unanswered(Watch *watch, const char *reason) {
    g_autofree char *shown_reason = words_visible(reason);
    g_autofree char *line = g_strconcat(watch->shown->summary, ": ", shown_reason, NULL);
    close_card(watch, line);
}

/* A daemon that has gone has no requests. The watch connects again when it learns of that. */
static GPtrArray *list_requests(const Watch *watch) {
    g_autoptr(GVariant) reply = client_call(watch->daemon, "ListPending", NULL, NULL);
    if (!reply)
        return g_ptr_array_new();

    g_autoptr(GVariant) list = g_variant_get_child_value(reply, 0);
    return request_list_from_variant(list);
}

static bool has_request(const GPtrArray *requests, const char *id) {
    for (guint i = 0; i < requests->len; i++) {
        const Request *request = requests->pdata[i];
        if (g_str_equal(request->id, id))
            return true;
    }
    return false;
}

/* The request on screen stays there until it is settled, so that a key never answers another. */
static void refresh(void *data) {
    Watch *watch = data;
    g_autoptr(GPtrArray) requests = list_requests(watch);

    if (watch->shown && !has_request(requests, watch->shown->id)) {
        g_autofree char *ending = ending_describe(watch->daemon, watch->shown);
        close_card_unanswered(watch, ending);
    }
    if (requests->len == 0)
        return;

    watch->waiting = requests->len - 1;
    if (watch->shown) {
        draw_card(watch);
        return;
    }

    watch->shown = request_copy(requests->pdata[0]);
    draw_card(watch);
    keyboard_show(&watch->keyboard, watch->shown);
}

static void on_answer(const Choice *choice, void *data) {
    Watch *watch = data;
    g_autofree char *target = choice_target(choice, watch->shown, watch->keyboard.keys.steps);
    g_autofree char *outcome = choice_describe(choice, watch->shown, target);
    Answer answer = choice_to_answer(choice, watch->shown, target, watch->keyboard.keys.note);

    g_autoptr(GError) error = NULL;
    g_autoptr(GVariant) reply = client_call(watch->daemon, "Answer", answer_to_variant(&answer), &error);
    if (reply)
        close_card(watch, outcome);
    else
        close_card_unanswered(watch, error->message);

    refresh(watch);
}

static void on_closed(Watch *watch);

static bool connect_daemon(Watch *watch) {
    g_clear_object(&watch->daemon);
    watch->daemon = client_connect(&watch->error);
    if (!watch->daemon)
        return false;

    g_autoptr(GVariant) reply = client_call(watch->daemon, "Watch", NULL, &watch->error);
    if (!reply)
        return false;

    client_on_change(watch->daemon, refresh, watch);
    g_signal_connect_swapped(watch->daemon, "closed", G_CALLBACK(on_closed), watch);
    return true;
}

static void reconnect(gpointer data) {
    Watch *watch = data;
    if (connect_daemon(watch))
        refresh(watch);
}

static void on_closed(Watch *watch) {
    g_timeout_add_once(RECONNECT_MS, reconnect, watch);
}

static bool is_quit_key(const Watch *watch, char key) {
    if (watch->keyboard.keys.state == KEYS_WRITING)
        return false;
    return key == 'q' || (cc_t)key == watch->modes.c_cc[VEOF];
}

static gboolean on_keys(int fd, GIOCondition condition G_GNUC_UNUSED, gpointer data) {
    Watch *watch = data;
    char bytes[256];
    ssize_t size = read(fd, bytes, sizeof bytes);

    if (size <= 0 || (size == 1 && is_quit_key(watch, bytes[0]))) {
        watch->is_done = true;
        return G_SOURCE_REMOVE;
    }

    if (keyboard_feed(&watch->keyboard, bytes, size))
        draw_card(watch);
    return G_SOURCE_CONTINUE;
}

static gboolean on_signal(gpointer data) {
    Watch *watch = data;
    watch->is_done = true;
    return G_SOURCE_CONTINUE;
}

static void read_single_keys(Watch *watch) {
    struct termios modes = watch->modes;
    modes.c_lflag &= ~(ICANON | ECHO);
    modes.c_cc[VMIN] = 1;

    /* A stopped watch would still count as somebody who can be asked, and one that quit would leave these modes. */
    modes.c_cc[VSUSP] = _POSIX_VDISABLE;
    modes.c_cc[VQUIT] = _POSIX_VDISABLE;

    g_unix_signal_add(SIGINT, on_signal, watch);
    g_unix_signal_add(SIGTERM, on_signal, watch);
    g_unix_fd_add(STDIN_FILENO, G_IO_IN | G_IO_HUP, on_keys, watch);
    tcsetattr(STDIN_FILENO, TCSAFLUSH, &modes);
}

static void answer_until_done(Watch *watch) {
    if (!connect_daemon(watch))
        return;

    puts("Waiting for requests. Press q to quit.");
    fflush(stdout);
    refresh(watch);

    while (!watch->is_done && !watch->error)
        g_main_context_iteration(NULL, TRUE);
    erase_card(watch);
}

int command_watch(int argc, char **argv) {
    const Usage usage = {NULL, "Answers the requests of all runs here, as they come.", NULL};
    g_autoptr(GError) error = NULL;
    g_auto(GStrv) operands = usage_parse(&usage, argc, argv, &error);
    if (!operands)
        return report_usage(error);

    static Watch watch;
    watch.keyboard = (Keyboard){.on_answer = on_answer, .data = &watch};
    if (tcgetattr(STDIN_FILENO, &watch.modes) < 0) {
        (void)fail(&error, "watch needs a terminal; in a script, use askfirst pending and allow");
        return report_failure(error);
    }

    read_single_keys(&watch);
    answer_until_done(&watch);
    tcsetattr(STDIN_FILENO, TCSAFLUSH, &watch.modes);

    if (watch.error)
        return report_failure(watch.error);
    return EXIT_SUCCESS;
}
