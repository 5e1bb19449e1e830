/* Arranges a notification's body for the server that is to show it. */
#pragma once

#include "base/base.h"

typedef struct {
    const char *summary;
    const char *facts;     /* lines, the most important first */
    const char *command;   /* the line that says how to answer in a terminal, or NULL */
    const char *complaint; /* why the last click did not count, or NULL */
    bool has_dialog;
    bool has_actions;
} BodyParts;

/* `server` is the name that the server gives itself, or NULL. The result is plain text. */
char *layout_body(const BodyParts *parts, const char *server);

/* The same text to the eye, in which the server finds no address to make a link of. The run has chosen those. */
char *layout_without_links(const char *text, const char *server);
