/* The lender's two kinds of TLS. */
#pragma once

#include "secrets/lender/stream.h"

/* Takes the PEM text of the certificates that hosts are verified against. It is parsed when it is first needed. */
void tls_set_roots(GMappedFile *roots);

/* Shakes hands with a host, whose certificate must be valid for `name`. An error is in the domain REFUSAL_ERROR. */
bool tls_greet_host(Stream *host, const char *name, GError **error);

typedef enum { WELCOME_DONE, WELCOME_DISTRUSTED, WELCOME_FAILED } Welcome;

/* Shakes hands with a client, as `name`. */
Welcome tls_welcome_client(Stream *client, const char *name);
