/* A request as lines of text, and the keys that answer it. `run` and `watch` share them. */
#pragma once

#include "base/base.h"

/*
 * The lines for an a{sv} request, each at most `columns` wide, with SGR codes and no newline. The least important are
 * dropped to fit `rows`. `waiting` counts the requests behind it.
 */
GStrv card_lines(GVariant *request, guint waiting, guint columns, guint rows);

typedef struct {
    const char *verdict, *scope;
    const char *outcome; /* "Allowed for this run" */
} CardAnswer;

/* Keeps what is being typed for something else from answering a prompt. */
typedef struct {
    gint64 quiet_since;
} CardKeys;

/* The prompt has just reached the screen. */
void card_keys_reset(CardKeys *keys);

/* Takes the bytes of one read. A key answers only if it comes alone, after half a second in which none came. */
const CardAnswer *card_keys_feed(CardKeys *keys, GVariant *request, const char *bytes, size_t size);

/* The arguments of the daemon's Answer method. */
GVariant *card_answer_arguments(GVariant *request, const CardAnswer *answer);
