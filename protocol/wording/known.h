/* Plain words for the sockets, devices and ports that people know, and for what having them amounts to. */
#pragma once

#include "policy/rules/capability.h"

/* A section of known.ini. It lasts as long as the process. */
typedef struct {
    char *name;
    char *action;  /* or NULL */
    char *warning; /* or NULL */
} Known;

/*
 * NULL for a target that has no name but its own, and also, with an error, where known.ini cannot be read. That file is
 * read when a socket, a device or a port is first looked up. Any thread may call this.
 */
const Known *known_find(Kind kind, const char *target, GError **error);
