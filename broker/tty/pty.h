/* The run's pseudo-terminal and the user's terminal: opening them, and their modes and size. */
#pragma once

#include "base/base.h"

#include <sys/ioctl.h>
#include <termios.h>

/* What the session's leader needs to know. */
typedef struct {
    int user;             /* the user's terminal */
    int slave;            /* the run's end of its pseudo-terminal */
    dev_t device;         /* of the user's terminal */
    struct termios modes; /* of the user's terminal, as they were found */
    bool is_shared;       /* with the rest of a pipeline: keys are left alone until the run reads them */
} RelayEnds;

typedef struct {
    RelayEnds ends;
    int master;
    bool is_raw;                     /* the user's terminal is in raw mode */
    struct termios modes_before_raw; /* of the user's terminal */
} Pty;

/* Makes a pseudo-terminal like the broker's controlling terminal. False if either cannot be opened. */
bool pty_open(Pty *pty);

/* Closes the master, which hangs the run's terminal up. The descriptor's number stays in use. */
void pty_hang_up(Pty *pty);

/* Whether the broker's job has the user's terminal. */
bool pty_is_foreground(const Pty *pty);

/* Puts the user's terminal in raw mode, or back. */
void pty_set_raw(Pty *pty, bool is_raw);

/* The size of the user's terminal, which is zero if it reports none. */
struct winsize pty_user_size(const Pty *pty);
void pty_copy_size(Pty *pty);

/* Makes a full-screen program draw itself anew. */
void pty_redraw(Pty *pty);

/* The signal that a key stands for on the run's terminal, or 0. */
int pty_signal_of_key(const Pty *pty, char key);
