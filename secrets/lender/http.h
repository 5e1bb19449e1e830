/*
 * The head of an HTTP/1.1 message (RFC 9112). The parser refuses whatever two readers could take differently, and what
 * goes on to the other side is written anew from what was parsed.
 */
#pragma once

#include "base/base.h"

enum { MAX_HEAD_SIZE = 64 << 10, MAX_FIELDS = 256 };

typedef struct {
    char *name;
    char *value;
} Field;

typedef struct {
    char *method; /* NULL in a reply */
    char *target;
    guint status; /* 0 in a request */
    char *reason;
    bool is_old; /* HTTP/1.0 */
    GArray *fields;
} Head;

void head_clear(Head *head);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Head, head_clear)

/* Each returns the size of the head at the start of `input`; 0 if that is not whole yet; or -1 with an error. */
gssize head_parse_request(const GString *input, Head *head, GError **error);
gssize head_parse_reply(const GString *input, Head *head, GError **error);

void head_write(const Head *head, GString *output);

/* Names are compared without regard to case. */
guint head_count(const Head *head, const char *name);
void head_remove(Head *head, const char *name);
void head_set(Head *head, const char *name, const char *value);

/* The field's value, or NULL unless there is exactly one of that name. */
const char *head_value(const Head *head, const char *name);

/* Whether a field of this name has the token in its list. */
bool head_lists(const Head *head, const char *name, const char *token);

/* The size of the line at the start, with its CRLF; 0 if it is not whole yet; or -1 for a stray control character. */
gssize http_line_size(const char *bytes, size_t size);

/* Splits HOST[:PORT]. The host is in lower case, without brackets or a final dot. `*port` is 0 if there is none. */
char *http_parse_authority(const char *text, guint16 *port);
