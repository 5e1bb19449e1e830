/* What a parser finds in a secret file: the stretches that a masked view hides. All between them is shown as it is. */
#pragma once

#include "base/base.h"

/* Some bytes of a text. */
typedef struct {
    const char *start;
    const char *end;
} Range;

size_t range_length(Range range);
char *range_dup(Range range);
Range range_of(const char *text);

/* Without the spaces and tabs at both ends. */
Range range_trim(Range range);

/* The line that starts at `start`, without its end; and the start of the line after such a one. */
Range range_line(const char *start);
const char *range_next_line(Range line);

/* The quote that closes the one at `opening`, or NULL if none comes before `limit`. */
const char *range_closing_quote(const char *opening, const char *limit);

typedef enum {
    SPAN_SECRET,  /* gets a stand-in */
    SPAN_COMMENT, /* may hold anything, and gets a placeholder */
    SPAN_UNKNOWN, /* a line that is not understood, which gets a placeholder too */
} SpanType;

typedef struct {
    SpanType type;
    size_t start;
    size_t length;
    char *value; /* its text; of a secret, as a client would send it */

    /* Of a secret */
    char *key;     /* of its setting or variable */
    char *host;    /* HOST[:PORT], if the file says whom it is for; or NULL */
    char *login;   /* If set, the file has the base64 of this and the value. */
    bool is_whole; /* It is a credential by itself, and no mere piece of one. */
} Span;

typedef struct {
    const char *text; /* that is being parsed */
    GPtrArray *list;  /* of Span */
} Spans;

Spans spans_new(const char *text);

/* Adds nothing for an empty range, and returns NULL then. The span's value is the range's text. */
Span *spans_add_secret(Spans *spans, Range range, const char *key);

void spans_add_comment(Spans *spans, Range comment);

/* Adds each line of the range. */
void spans_add_unknown(Spans *spans, Range lines);

/* Returns the list, in the order of the text and with no overlap. */
GPtrArray *spans_finish(Spans *spans);

/* The comment that takes the place of a hidden line, of at most `room` bytes. `tag` is made of digits. */
char *placeholder_new(const char *tag, size_t room);
bool placeholder_is(Range comment);
