/*
 * How a run comes to trust its lender. Variables point its clients at files that askfirst has installed, and the broker
 * answers an open of one with content of the run's own. So nothing is made until a client looks.
 */
#pragma once

#include "broker/vault/plan.h"

typedef struct Trust Trust;

typedef enum {
    TRUST_BUNDLE, /* all that the user trusts, and the lender's authorities */
    TRUST_EXTRA,  /* for Node, which adds it to roots of its own, and parses it at every start */
    TRUST_NONE,
} TrustFile;

/* Sets the variables. The user's own certificates are read now, before the run could change them. */
Trust *trust_new(const SecretsPlan *plan);

/* Which of the files a canonical path is. */
TrustFile trust_file_at(const Trust *trust, const char *path);

/* All that the user trusts, as in roots.h. */
const char *trust_roots(Trust *trust);

char *trust_content(Trust *trust, TrustFile file, const char *authorities);

/* Whether trust_new() may set this variable. */
bool trust_sets_variable(const char *name);
