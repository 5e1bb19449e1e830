/*
 * Puts the run on a pseudo-terminal of its own and relays it to the user's. The run then neither sees nor types what
 * the broker exchanges with the user. All of this happens on the main loop.
 */
#pragma once

#include "base/base.h"

#include <sys/ioctl.h>
#include <termios.h>

typedef struct Relay Relay;

/* What the session's leader needs to know. */
typedef struct {
    int user, slave;
    dev_t device;         /* of the user's terminal */
    struct termios modes; /* likewise, as they were found */
    bool is_shared;       /* with the rest of a pipeline: keys are left alone until the run reads them */
} RelayEnds;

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

/* Borrows the terminal: the run's output waits, and keys go to `on_keys`. */
typedef struct {
    void (*on_keys)(const char *bytes, size_t size, void *data);
    void (*on_shown)(void *data);  /* what was printed has left for the terminal */
    void (*on_change)(void *data); /* the size has changed, or the terminal was lost or regained */
    void *data;
} RelayGuest;

void relay_set_guest(Relay *relay, const RelayGuest *guest);

/* Whether the broker's job is in the foreground, and so can borrow. */
bool relay_is_available(const Relay *relay);
void relay_borrow(Relay *relay, bool borrowed);
void relay_print(Relay *relay, const char *text);

/* Passes a key to the run if it is one that sends a signal, such as Ctrl-C. */
bool relay_pass_signal_key(Relay *relay, char key);

typedef enum { SCREEN_LINES, SCREEN_DRAWN, SCREEN_ALTERNATE } ScreenUse;
ScreenUse relay_screen_use(const Relay *relay);
struct winsize relay_size(const Relay *relay);

/* Makes a full-screen program draw itself anew. */
void relay_redraw(Relay *relay);
