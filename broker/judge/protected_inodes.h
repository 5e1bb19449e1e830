/* The protected paths by inode, so that no hard link or bind mount gives them a second, unprotected name. */
#pragma once

#include "broker/call/resolve.h"

typedef struct Pins Pins;

Pins *pins_new(const Policy *policy);

/* Whether the target itself is protected from `kind`. With `moved`, also whether it is an ancestor of what is. */
bool pins_bar(const Pins *pins, Kind kind, const Target *target, bool moved);

/* Whether a directory on the way to `path` is. It costs a stat for each. */
bool pins_bar_ancestor(const Pins *pins, Kind kind, const char *path);
