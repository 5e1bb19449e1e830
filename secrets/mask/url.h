/* Where a URL has its credentials. The ranges are of the text as it was written, which GUri would not give. */
#pragma once

#include "secrets/mask/span.h"

typedef struct {
    Range user;     /* empty if there is none */
    Range password; /* likewise */
    Range host;     /* with its port */
    Range rest;     /* the path, the query and the fragment */
    bool user_is_token;
} Url;

/* Finds the first URL in `text`. It ends at a space, a quote or the text's end. */
bool url_find(Range text, Url *url);

/* The password in USER:PASSWORD@HOST with no scheme, as a proxy may be given. It is empty if there is none. */
Range url_bare_password(Range text);

/* HOST[:PORT] of a URL that may lack its scheme, as in "//example.com/npm/"; or NULL. */
char *url_host(const char *text);

/* Decodes the escapes in the value of a span that lies in a URL. */
void url_unescape(Span *span);

/* Hides the user or the password of a URL, as a credential for that URL's host. */
void url_hide_credential(Spans *spans, const Url *url, Range credential);
