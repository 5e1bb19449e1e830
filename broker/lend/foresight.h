/*
 * The secrets that a run would get by reading its masked files. A client such as npm reads its authorities before its
 * .npmrc, so the lender has to be able to vouch for that file's hosts before the file has been opened.
 */
#pragma once

#include "broker/vault/plan.h"

/* A vault of its own, from which nothing is lent. */
Vault *foresight_gather(const SecretsPlan *plan);

/* Adds the secrets of one more file, if its form is known. */
void foresight_add_file(Vault *vault, const Policy *policy, const char *path);
