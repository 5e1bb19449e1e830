/*
 * Puts the run on a pseudo-terminal of its own and relays it to the user's. The run then neither sees nor types what
 * the broker exchanges with the user. All of this happens on the main loop.
 */
#pragma once

#include "broker/tty/pty.h"
#include "broker/tty/screen.h"

typedef struct Relay Relay;

/* NULL if the broker has no controlling terminal. */
Relay *relay_new(void);
const RelayEnds *relay_ends(const Relay *relay);

/* `group` is the command's process group. */
void relay_start(Relay *relay, pid_t group);

/* The run wants to read a shared terminal. */
void relay_claim_keys(Relay *relay);

/* Takes a signal that the user's terminal sent to the broker. */
void relay_signal(Relay *relay, int number);

/* Writes what is left and gives the terminal back, for a stop or for good. relay_resume() takes it again. */
void relay_release(Relay *relay);
void relay_resume(Relay *relay);

/* Whether the last key that went to the run was Ctrl-C. */
bool relay_was_interrupted(const Relay *relay);

/* What a prompt is told. */
typedef struct {
    void (*on_keys)(const char *bytes, size_t size, void *data); /* each read, also one that goes on to the run */
    void (*on_shown)(void *data);                                /* what was printed has left for the terminal */
    void (*on_change)(void *data); /* the size has changed, or the terminal was lost or regained */
    void *data;
} RelayListener;

void relay_set_listener(Relay *relay, const RelayListener *listener);

/* Whether the broker's job is in the foreground, and so can borrow the terminal. */
bool relay_is_available(const Relay *relay);

/* While the terminal is borrowed, the run's output waits and the run gets no keys. relay_print() is for that time. */
void relay_borrow(Relay *relay);
void relay_print(Relay *relay, const char *text);
void relay_give_back(Relay *relay);

/* Passes to the run the first of these keys that sends a signal, such as Ctrl-C. False if none does. */
bool relay_pass_signal_key(Relay *relay, const char *keys, size_t size);

/* As screen_leave_line(), screen_use(), pty_user_size() and pty_redraw(). */
void relay_leave_line(Relay *relay, const char *text);
ScreenUse relay_screen_use(const Relay *relay);
struct winsize relay_size(const Relay *relay);
void relay_redraw(Relay *relay);
