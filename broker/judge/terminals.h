/* The terminals that a run inherited or created. Every other one is protected. */
#pragma once

#include "broker/call/resolve.h"

#include <sys/sysmacros.h>

#define DEVICE_OWN_TERMINAL makedev(5, 0)
#define DEVICE_NEW_TERMINAL makedev(5, 2)

typedef struct Terminals Terminals;

Terminals *terminals_new(void);

/* Notes a descriptor that the run gets, if it is a terminal. */
void terminals_inherit(Terminals *terminals, int fd);

/* Consoles and pseudo-terminals. Serial ports are ordinary devices. */
bool terminals_is_terminal(const struct stat *st);

bool terminals_owns(Terminals *terminals, const struct stat *st);

/* Notes the other end of a master that was opened for the run. */
void terminals_adopt(Terminals *terminals, int master);

/* Opens the caller's /dev/tty. */
int terminals_open_controlling(Terminals *terminals, const Call *call, int flags);
