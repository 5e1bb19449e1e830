/* What a request would do with a secret: read or change, and where. What cannot be told is a change. */
#pragma once

#include "secrets/lender/http.h"

enum { MAX_INSPECTED_BODY = 1 << 20 };

typedef struct {
    bool changes;
    char *path;         /* as it is judged: decoded, and without a final slash, so "" for the root */
    bool is_repository; /* The request is git's, and the path is its repository's. */
} Purpose;

void purpose_clear(Purpose *purpose);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Purpose, purpose_clear)

bool purpose_depends_on_body(const Head *request);

/* `body` is the whole of it, or NULL. This fails for a path that a host could take for another. */
bool purpose_of(const Head *request, const GString *body, Purpose *purpose, GError **error);
