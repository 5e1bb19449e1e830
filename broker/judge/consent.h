/* The way to the judge, and to the user, for what is no paused system call: a lent request, a login, a signature. */
#pragma once

#include "broker/judge/access.h"
#include "broker/judge/asking.h"

typedef struct {
    const Access *access;
    const Asker *asker;
} Consent;

typedef struct {
    const Author *author; /* the program that wants it */
    Inquiry inquiry;      /* the capability, and its facts */
    const char *unit;     /* what a prompt offers; if NULL, a secret's whole host, or else as for any call */
    const char *warning;  /* for the prompt, in place of the usual one; or NULL */

    /* Setting this, and then calling daemon_link_wake(), withdraws the prompt. It may be NULL. */
    const atomic_int *interruption;
} Wish;

/*
 * Whether the wish is allowed. This waits for the user if the judge says to ask, so it is not for the main loop. A
 * refusal is counted for the log, and its message, which is safe to show, says who refused and how to allow it.
 */
bool consent_obtain(const Consent *consent, Wish *wish, GError **error);

/* Logs that a credential was lent for an allowed wish. `method` and `path` are a request's, or NULL. */
void consent_log_use(const Consent *consent, const Wish *wish, const char *method, const char *path);
