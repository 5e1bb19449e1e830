/* Finds the content and the end of a message's body as it streams past. Chunk extensions and trailers are dropped. */
#pragma once

#include "secrets/lender/http.h"

typedef enum { FRAMING_LENGTH, FRAMING_CHUNKS, FRAMING_UNTIL_CLOSE } Framing;
typedef enum { BODY_DONE, BODY_AT_CONTENT, BODY_AT_CHUNK_SIZE, BODY_AT_CHUNK_END, BODY_AT_TRAILER } BodyState;

/* All zeros is a body that has ended. It may be copied, to look ahead. */
typedef struct {
    Framing framing;
    BodyState state;
    guint64 left; /* of the content, or of the chunk */
} Body;

bool body_of_request(const Head *request, Body *body, GError **error);
bool body_of_reply(const Head *reply, const char *method, Body *body, GError **error);

/* Appends the content that is in `input` to `content`. Returns how much of the input that took, or -1 with an error. */
gssize body_read(Body *body, const GString *input, GString *content, GError **error);

/* Each frames what it writes as the body was framed. */
void body_write(const Body *body, const char *content, size_t size, GString *output);
void body_write_end(const Body *body, GString *output);
