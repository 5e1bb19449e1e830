/*
 * Tells an answer from what the user is typing for something else. This is a pure state machine: it is told the input
 * and the time, in monotonic microseconds, and reads neither.
 *
 * A key chooses only if it comes alone and after a pause, and any further key takes the choice back. A choice becomes
 * the answer by silence alone if it ends with the run, gives nothing that the prompt warns of, and the user was not in
 * the middle of a line. Every other choice needs Ctrl-Y, which no text contains, with a pause on both sides. Ctrl-N
 * opens a note, and Enter then denies. Tab changes what the answer applies to.
 */
#pragma once

#include "protocol/remark.h"
#include "ui/terminal/choice.h"

#define KEYS_PAUSE (500 * G_TIME_SPAN_MILLISECOND)

/* This is longer than the gaps in slow typing, and than a keyboard's delay before it repeats a key. */
#define KEYS_COUNTDOWN (2 * G_TIME_SPAN_SECOND)

typedef enum {
    KEYS_NO_PROMPT,
    KEYS_CHOOSING,
    KEYS_COUNTING_DOWN, /* the choice stands at the deadline, or sooner with Ctrl-Y */
    KEYS_CONFIRMING,    /* the choice needs Ctrl-Y */
    KEYS_CONFIRMED,     /* the choice stands at the deadline */
    KEYS_WRITING,       /* a note, with which Enter denies */
} KeysState;

/* All zeros is the state before any prompt and any input. */
typedef struct {
    KeysState state;
    const Request *request;
    const Choice *choice; /* NULL until a key has chosen */
    gint64 deadline;      /* when to call keys_take_answer(), or 0 */
    gint64 shown_at;
    gint64 quiet_since;
    bool is_mid_line;             /* the user has typed something since the last Enter */
    guint steps;                  /* for choices_step(): how often Tab has counted. It stays as the note does. */
    char note[REMARK_LENGTH + 1]; /* It stays after the answer that it goes with, until the next prompt. */
} Keys;

/* A prompt has just reached the screen. The request must live until keys_hide() or an answer. */
void keys_show(Keys *keys, const Request *request, gint64 now);
void keys_hide(Keys *keys);

/* Takes the bytes of one read. It must see all input, also while no prompt shows. */
void keys_feed(Keys *keys, const char *bytes, size_t size, gint64 now);

/* The answer, if there is one by now; that ends the prompt. All input that came before `now` must have been fed. */
const Choice *keys_take_answer(Keys *keys, gint64 now);
