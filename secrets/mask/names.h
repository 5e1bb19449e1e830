/* What the secrets of a file or a variable are called in a vault, and in `askfirst secrets`. */
#pragma once

#include "secrets/mask/form.h"
#include "secrets/mask/span.h"

typedef struct {
    char *name;
    char *source;
    char *host; /* HOST[:PORT], or NULL where the file names none */
} SecretName;

void secret_name_free(SecretName *name);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(SecretName, secret_name_free)

/* Names the secret spans of one text, in their order. */
typedef struct {
    SecretForm form;
    const char *source;
    GHashTable *counts;
} Namer;

void namer_clear(Namer *namer);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Namer, namer_clear)

/* Where a name and a host come again, the source gets a number, so that each value has a stand-in of its own. */
SecretName *namer_next(Namer *namer, const Span *secret);
