#include "broker/tty/relay.h"

#include <glib-unix.h>
#include <signal.h>

enum { CHUNK = 16384, MAX_BUFFERED = 1 << 20, FOREGROUND_POLL_MS = 200 };

struct Relay {
    Pty pty;
    Screen screen;
    Queue to_run;
    RelayListener listener;
    pid_t group;   /* of the command */
    char last_key; /* that went to the run */

    bool run_wants_keys; /* false only in a pipeline, until the run reads its terminal */
    bool output_has_ended;
    bool is_released;
    bool is_hung_up; /* the user's terminal is gone */

    /* Sources on the main loop, or 0 */
    guint keys_watch;
    guint output_watch;
    guint foreground_poll;
};

static void update(Relay *relay);

static bool is_borrowed(const Relay *relay) {
    return relay->screen.is_holding;
}

static void on_progress(void *data) {
    Relay *relay = data;
    if (is_borrowed(relay) && screen_is_drained(&relay->screen))
        relay->listener.on_shown(relay->listener.data);

    update(relay);
}

Relay *relay_new(void) {
    Pty pty;
    if (!pty_open(&pty))
        return NULL;

    Relay *relay = g_new0(Relay, 1);
    relay->pty = pty;
    relay->run_wants_keys = !pty.ends.is_shared;
    screen_init(&relay->screen, pty.ends.user, pty.master, on_progress, relay);
    queue_init(&relay->to_run, pty.master, on_progress, relay);
    return relay;
}

const RelayEnds *relay_ends(const Relay *relay) {
    return &relay->pty.ends;
}

bool relay_is_available(const Relay *relay) {
    if (relay->is_released || relay->is_hung_up)
        return false;
    return pty_is_foreground(&relay->pty);
}

static void hang_up(Relay *relay) {
    if (relay->is_hung_up)
        return;

    relay->is_hung_up = true;
    relay->output_has_ended = true;
    update(relay);

    killpg(relay->group, SIGHUP);
    pty_hang_up(&relay->pty);
}

/* False if there is nothing to read for now. */
static bool read_output(Relay *relay) {
    guint8 bytes[CHUNK];
    ssize_t size = read(relay->pty.master, bytes, sizeof bytes);
    if (size <= 0) {
        relay->output_has_ended = size == 0 || errno != EAGAIN;
        return false;
    }

    screen_add_output(&relay->screen, bytes, size);
    return true;
}

static gboolean on_output(int fd G_GNUC_UNUSED, GIOCondition condition G_GNUC_UNUSED, gpointer relay) {
    read_output(relay);
    update(relay);
    return G_SOURCE_CONTINUE;
}

static void deliver_keys(Relay *relay, const char *bytes, size_t size) {
    if (!is_borrowed(relay)) {
        relay->last_key = bytes[size - 1];
        queue_add(&relay->to_run, bytes, size);
    }

    if (relay->listener.on_keys)
        relay->listener.on_keys(bytes, size, relay->listener.data);
}

static gboolean on_keys(int fd, GIOCondition condition, gpointer data) {
    Relay *relay = data;
    char bytes[CHUNK];
    ssize_t size = read(fd, bytes, sizeof bytes);

    if (size > 0)
        deliver_keys(relay, bytes, size);
    else if (size == 0 || (condition & G_IO_HUP))
        hang_up(relay);

    update(relay);
    return G_SOURCE_CONTINUE;
}

/* A shell's `fg` sends no signal to a job that is running, so the relay has to look. */
static gboolean on_foreground_poll(gpointer relay) {
    if (relay_is_available(relay))
        relay_resume(relay);
    return G_SOURCE_CONTINUE;
}

static void set_watch(Relay *relay, guint *source, bool is_wanted, int fd, GUnixFDSourceFunc func) {
    if (!is_wanted)
        g_clear_handle_id(source, g_source_remove);
    else if (*source == 0)
        *source = g_unix_fd_add(fd, G_IO_IN | G_IO_HUP, func, relay);
}

static void set_foreground_poll(Relay *relay, bool is_wanted) {
    if (!is_wanted)
        g_clear_handle_id(&relay->foreground_poll, g_source_remove);
    else if (relay->foreground_poll == 0)
        relay->foreground_poll = g_timeout_add(FOREGROUND_POLL_MS, on_foreground_poll, relay);
}

static bool has_room_for_keys(const Relay *relay) {
    return is_borrowed(relay) || relay->to_run.bytes->len < MAX_BUFFERED;
}

static bool has_room_for_output(const Relay *relay) {
    if (is_borrowed(relay))
        return relay->screen.held->len < MAX_BUFFERED;
    return screen_is_drained(&relay->screen);
}

/*
 * Brings the terminal's mode and the main loop's sources in line with the relay's state, after every change to that.
 * Each side is read only while the other keeps up, so that neither can fill the broker's memory.
 */
static void update(Relay *relay) {
    bool is_available = relay_is_available(relay);

    bool takes_keys = is_available && (relay->run_wants_keys || is_borrowed(relay));
    pty_set_raw(&relay->pty, takes_keys);
    set_watch(relay, &relay->keys_watch, takes_keys && has_room_for_keys(relay), relay->pty.ends.user, on_keys);

    bool takes_output = !relay->output_has_ended && has_room_for_output(relay);
    set_watch(relay, &relay->output_watch, takes_output, relay->pty.master, on_output);

    bool is_in_background = !is_available && !relay->is_released && !relay->is_hung_up;
    set_foreground_poll(relay, is_in_background);
}

void relay_start(Relay *relay, pid_t group) {
    relay->group = group;
    fd_clear(&relay->pty.ends.slave);
    update(relay);
}

void relay_claim_keys(Relay *relay) {
    relay->run_wants_keys = true;
    update(relay);
}

static void report_change(const Relay *relay) {
    if (relay->listener.on_change)
        relay->listener.on_change(relay->listener.data);
}

static void resize(Relay *relay) {
    pty_copy_size(&relay->pty);
    report_change(relay);

    /* The kernel tells only a terminal's foreground, which a run in a pipeline is not until it reads. */
    if (!relay->run_wants_keys)
        killpg(relay->group, SIGWINCH);
}

void relay_signal(Relay *relay, int number) {
    switch (number) {
    case SIGWINCH:
        resize(relay);
        break;
    case SIGHUP:
        hang_up(relay);
        break;
    case SIGTTIN:
    case SIGTTOU:
        /* These are about the user's terminal, which the run does not touch. */
        break;
    default:
        killpg(relay->group, number);
    }
}

/* The amount is limited, since a process of the run may go on writing. */
static void read_remaining_output(Relay *relay) {
    for (size_t i = 0; i < MAX_BUFFERED / CHUNK; i++)
        if (!read_output(relay))
            return;
}

void relay_release(Relay *relay) {
    relay->is_released = true;
    report_change(relay);

    if (!relay->is_hung_up)
        read_remaining_output(relay);
    screen_flush(&relay->screen);
    update(relay);
}

void relay_resume(Relay *relay) {
    relay->is_released = false;
    pty_copy_size(&relay->pty);
    update(relay);
    report_change(relay);
}

bool relay_was_interrupted(const Relay *relay) {
    return pty_signal_of_key(&relay->pty, relay->last_key) == SIGINT;
}

bool relay_pass_signal_key(Relay *relay, const char *keys, size_t size) {
    for (size_t i = 0; i < size; i++) {
        int number = pty_signal_of_key(&relay->pty, keys[i]);
        if (number == 0)
            continue;

        /* The key signals only the foreground of the run's terminal, which a run in a pipeline may not be. */
        if (relay->run_wants_keys)
            queue_add(&relay->to_run, &keys[i], 1);
        else
            killpg(relay->group, number);

        relay->last_key = keys[i];
        return true;
    }
    return false;
}

void relay_set_listener(Relay *relay, const RelayListener *listener) {
    relay->listener = *listener;
}

void relay_borrow(Relay *relay) {
    /* What the run said just before it paused belongs above the prompt. */
    read_output(relay);

    screen_hold(&relay->screen);
    update(relay);
}

void relay_print(Relay *relay, const char *text) {
    screen_print(&relay->screen, text);
    on_progress(relay);
}

void relay_give_back(Relay *relay) {
    screen_resume(&relay->screen);
    update(relay);
}

void relay_leave_line(Relay *relay, const char *text) {
    screen_leave_line(&relay->screen, text);
    update(relay);
}

ScreenUse relay_screen_use(const Relay *relay) {
    return screen_use(&relay->screen);
}

struct winsize relay_size(const Relay *relay) {
    return pty_user_size(&relay->pty);
}

void relay_redraw(Relay *relay) {
    pty_redraw(&relay->pty);
}
