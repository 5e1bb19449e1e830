/*
 * git connects before it shows a credential, so a push to a new host would ask twice. An allow of the secret opens its
 * host as well, and so the user is asked for the push at once.
 */
#pragma once

#include "broker/judge/access.h"
#include "broker/vault/vault.h"

/* Takes a connect that would ask for its host. If it is a push with a login to lend, the refusal becomes the push's. */
void push_ask_in_place_of_host(const Access *access, Vault *vault, Call *call);
