/* Answers the lender's calls about one connection, on a thread of its own. The lender is not trusted with a verdict. */
#pragma once

#include "broker/judge/consent.h"
#include "broker/lend/crossing.h"
#include "broker/lend/dial.h"
#include "broker/vault/vault.h"

/* What all attendants share. */
typedef struct {
    Vault *vault;
    const Consent *consent;
    atomic_int connections;

    /* tables_lock guards these sets of programs. */
    GHashTable *trusting;    /* has read the lender's authorities */
    GHashTable *distrusting; /* has not, and has refused the lender's certificate */
} Desk;

/* Whether a secret is bound to a network target, HOST:PORT. */
bool desk_has_binding(const Desk *desk, const Policy *policy, const char *endpoint);

/* It takes `channel`, `client` and `dial`. */
void attendant_start(Desk *desk, const Call *call, const Crossing *crossing, int channel, int client, Dial *dial);
