/* The terminals that a run inherited or created. Every other one is protected. */
#pragma once

#include "broker/call/target.h"

#include <sys/sysmacros.h>

#define DEV_TTY makedev(5, 0)
#define DEV_PTMX makedev(5, 2)

typedef struct Terminals Terminals;

Terminals *terminals_new(void);

/* Notes a descriptor that the run gets, if it is a terminal. */
void terminals_inherit(Terminals *terminals, int fd);

/* Notes the other end of a master that was opened for the run. */
void terminals_adopt(Terminals *terminals, int master);

/* Whether a character device is a console or a pseudo-terminal. Serial ports are ordinary devices. */
bool device_is_terminal(dev_t device);

/* Whether the character device is one of the run's. */
bool terminals_contain(Terminals *terminals, const struct stat *st);

/* Opens the caller's /dev/tty. */
int terminals_open_controlling(Terminals *terminals, const Call *call, int flags);
