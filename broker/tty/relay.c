#include "broker/tty/relay.h"

#include "base/queue.h"
#include "broker/kernel/process.h"
#include "broker/tty/escapes.h"

#include <fcntl.h>
#include <glib-unix.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

enum { CHUNK = 16384, MAX_WAITING = 1 << 20, FOREGROUND_POLL_MS = 200, REDRAW_MS = 150 };

struct Relay {
    RelayEnds ends;
    int master;
    pid_t group;
    Queue to_user, to_run;
    GByteArray *waiting; /* the run's output while the terminal is borrowed */
    Escapes escapes;
    RelayGuest guest;
    guint user_watch, master_watch, poll;
    struct termios saved;
    bool is_raw, wants_keys, is_borrowed, is_released, run_is_silent, user_is_gone;
    char last_key;
};

static void update(Relay *relay);

static bool is_pipe(int fd) {
    struct stat st;
    return fstat(fd, &st) == 0 && (S_ISFIFO(st.st_mode) || S_ISSOCK(st.st_mode));
}

struct winsize relay_size(const Relay *relay) {
    struct winsize size = {0};
    ioctl(relay->ends.user, TIOCGWINSZ, &size);
    return size;
}

static void copy_size(gpointer data) {
    const Relay *relay = data;
    struct winsize size = relay_size(relay);
    ioctl(relay->master, TIOCSWINSZ, &size);
}

/* In the background the terminal has the shell's modes, so the run's keeps its defaults. */
static void copy_modes(Relay *relay) {
    struct termios modes;
    tcgetattr(relay_is_available(relay) ? relay->ends.user : relay->master, &modes);
    relay->ends.modes = modes;
    if (relay->ends.is_shared) /* The user's terminal goes on turning newlines, for the rest of the pipeline. */
        modes.c_oflag &= ~OPOST;
    tcsetattr(relay->master, TCSANOW, &modes);
}

static void on_drained(void *data) {
    Relay *relay = data;
    if (relay->is_borrowed && !relay->to_user.bytes->len)
        relay->guest.on_shown(relay->guest.data);
    update(relay);
}

Relay *relay_new(void) {
    AUTO_FD int user = open("/dev/tty", O_RDWR | O_NONBLOCK | O_CLOEXEC);
    AUTO_FD int master = user < 0 ? -1 : posix_openpt(O_RDWR | O_NOCTTY | O_NONBLOCK | O_CLOEXEC);
    int slave = master < 0 || unlockpt(master) < 0 ? -1 : ioctl(master, TIOCGPTPEER, O_RDWR | O_NOCTTY | O_CLOEXEC);
    if (slave < 0)
        return NULL;
    Relay *relay = g_new0(Relay, 1);
    relay->master = fd_steal(&master);
    relay->ends = (RelayEnds){.user = fd_steal(&user),
                              .slave = slave,
                              .device = process_terminal(getpid()),
                              .is_shared = tcgetpgrp(STDIN_FILENO) < 0 || is_pipe(STDOUT_FILENO)};
    relay->wants_keys = !relay->ends.is_shared;
    relay->waiting = g_byte_array_new();
    queue_init(&relay->to_user, relay->ends.user, on_drained, relay);
    queue_init(&relay->to_run, relay->master, on_drained, relay);

    copy_modes(relay);
    copy_size(relay);
    return relay;
}

const RelayEnds *relay_ends(const Relay *relay) {
    return &relay->ends;
}

bool relay_is_available(const Relay *relay) {
    return !relay->is_released && !relay->user_is_gone && tcgetpgrp(relay->ends.user) == getpgrp();
}

static void set_raw(Relay *relay, bool raw) {
    if (raw == relay->is_raw || (raw && tcgetattr(relay->ends.user, &relay->saved) < 0))
        return;
    struct termios modes = relay->saved;
    if (raw)
        cfmakeraw(&modes);
    if (relay->ends.is_shared)
        modes.c_oflag = relay->saved.c_oflag;
    tcsetattr(relay->ends.user, TCSADRAIN, &modes);
    relay->is_raw = raw;
}

static void show_output(Relay *relay, const guint8 *bytes, size_t size) {
    escapes_feed(&relay->escapes, bytes, size);
    queue_add(&relay->to_user, bytes, size);
}

/* False if there is nothing to read for now. */
static bool read_output(Relay *relay) {
    guint8 bytes[CHUNK];
    ssize_t size = read(relay->master, bytes, sizeof bytes);
    if (size <= 0)
        relay->run_is_silent = size == 0 || errno != EAGAIN;
    else if (relay->is_borrowed)
        g_byte_array_append(relay->waiting, bytes, size);
    else
        show_output(relay, bytes, size);
    return size > 0;
}

static gboolean on_output(int fd G_GNUC_UNUSED, GIOCondition condition G_GNUC_UNUSED, gpointer relay) {
    read_output(relay);
    update(relay);
    return G_SOURCE_CONTINUE;
}

static gboolean on_keys(int fd, GIOCondition condition, gpointer data) {
    Relay *relay = data;
    char bytes[CHUNK];
    ssize_t size = read(fd, bytes, sizeof bytes);
    if (size > 0 && relay->is_borrowed) {
        relay->guest.on_keys(bytes, size, relay->guest.data);
    } else if (size > 0) {
        relay->last_key = bytes[size - 1];
        queue_add(&relay->to_run, bytes, size);
    } else if (size == 0 || (condition & G_IO_HUP)) {
        relay_signal(relay, SIGHUP);
    }
    update(relay);
    return G_SOURCE_CONTINUE;
}

/* A shell's `fg` sends no signal to a job that is running. */
static gboolean on_poll(gpointer relay) {
    if (relay_is_available(relay))
        relay_resume(relay);
    return G_SOURCE_CONTINUE;
}

static void watch(guint *source, bool wanted, int fd, GUnixFDSourceFunc func, Relay *relay) {
    if (!wanted)
        g_clear_handle_id(source, g_source_remove);
    else if (!*source)
        *source = g_unix_fd_add(fd, G_IO_IN | G_IO_HUP, func, relay);
}

/* Brings the terminal's mode and the watches in line with the state. A side is read only while the other keeps up. */
static void update(Relay *relay) {
    bool is_available = relay_is_available(relay);
    bool takes_keys = is_available && (relay->wants_keys || relay->is_borrowed);
    set_raw(relay, takes_keys);
    watch(&relay->user_watch, takes_keys && (relay->is_borrowed || relay->to_run.bytes->len < MAX_WAITING),
          relay->ends.user, on_keys, relay);
    watch(&relay->master_watch,
          !relay->run_is_silent &&
              (relay->is_borrowed ? relay->waiting->len < MAX_WAITING : !relay->to_user.bytes->len),
          relay->master, on_output, relay);
    if (is_available || relay->is_released || relay->user_is_gone)
        g_clear_handle_id(&relay->poll, g_source_remove);
    else if (!relay->poll)
        relay->poll = g_timeout_add(FOREGROUND_POLL_MS, on_poll, relay);
}

void relay_start(Relay *relay, pid_t group) {
    relay->group = group;
    fd_clear(&relay->ends.slave);
    update(relay);
}

void relay_claim_keys(Relay *relay) {
    relay->wants_keys = true;
    update(relay);
}

static void tell_guest(const Relay *relay) {
    if (relay->guest.on_change)
        relay->guest.on_change(relay->guest.data);
}

void relay_signal(Relay *relay, int number) {
    if (number == SIGWINCH) {
        copy_size(relay);
        tell_guest(relay);
    } else if (number == SIGHUP && !relay->user_is_gone) {
        relay->user_is_gone = relay->run_is_silent = true;
        update(relay);
        killpg(relay->group, SIGHUP);
        dup3(relay->ends.user, relay->master, O_CLOEXEC); /* That closes the master, and so hangs the run's up too. */
    } else if (number != SIGHUP && number != SIGTTIN && number != SIGTTOU) {
        killpg(relay->group, number);
    }
    if (number == SIGWINCH && !relay->wants_keys) /* The run is not yet its terminal's foreground. */
        killpg(relay->group, number);
}

void relay_release(Relay *relay) {
    relay->is_released = true;
    tell_guest(relay);
    for (size_t read = 0; !relay->user_is_gone && read < MAX_WAITING && read_output(relay); read += CHUNK)
        continue;
    queue_flush(&relay->to_user);
    update(relay);
}

void relay_resume(Relay *relay) {
    relay->is_released = false;
    copy_size(relay);
    update(relay);
    tell_guest(relay);
}

static bool is_key(const Relay *relay, char key, int index) {
    struct termios modes;
    return key && tcgetattr(relay->master, &modes) == 0 && modes.c_cc[index] == (cc_t)key;
}

bool relay_was_interrupted(const Relay *relay) {
    return is_key(relay, relay->last_key, VINTR);
}

bool relay_pass_signal_key(Relay *relay, char key) {
    int number = is_key(relay, key, VINTR)   ? SIGINT
                 : is_key(relay, key, VQUIT) ? SIGQUIT
                 : is_key(relay, key, VSUSP) ? SIGTSTP
                                             : 0;
    if (number && relay->wants_keys)
        queue_add(&relay->to_run, &key, 1);
    else if (number)
        killpg(relay->group, number);
    if (number)
        relay->last_key = key;
    return number != 0;
}

void relay_set_guest(Relay *relay, const RelayGuest *guest) {
    relay->guest = *guest;
}

void relay_borrow(Relay *relay, bool borrowed) {
    if (borrowed && !relay->is_borrowed)
        read_output(relay); /* What the run said just before it paused belongs above the prompt. */
    relay->is_borrowed = borrowed;
    if (!borrowed) {
        show_output(relay, relay->waiting->data, relay->waiting->len);
        g_byte_array_set_size(relay->waiting, 0);
    }
    update(relay);
}

void relay_print(Relay *relay, const char *text) {
    queue_add(&relay->to_user, text, strlen(text));
    on_drained(relay);
}

ScreenUse relay_screen_use(const Relay *relay) {
    struct termios modes;
    if (relay->escapes.is_alternate)
        return SCREEN_ALTERNATE;
    return tcgetattr(relay->master, &modes) == 0 && (modes.c_lflag & ICANON) && !relay->escapes.in_line ? SCREEN_LINES
                                                                                                        : SCREEN_DRAWN;
}

/* Many programs ignore SIGWINCH unless the size really differs. */
void relay_redraw(Relay *relay) {
    struct winsize size = relay_size(relay);
    size.ws_row -= size.ws_row > 1;
    size.ws_col -= size.ws_col > 1;
    ioctl(relay->master, TIOCSWINSZ, &size);
    g_timeout_add_once(REDRAW_MS, copy_size, relay);
}
