/* Plain words for the sockets and devices that people know, and for what having them amounts to. */
#pragma once

#include "policy/rules/capability.h"

typedef struct {
    Kind kind;
    const char *pattern; /* of the target, with * and ? */
    const char *action;  /* or NULL */
    const char *warning; /* or NULL */
} Known;

/* NULL for a target that has no name but its own. */
const Known *known_find(Kind kind, const char *target);
