/* What the masks, the lender and the keys are each set up from, once the grants are known and before the command
 * starts. */
#pragma once

#include "broker/judge/consent.h"
#include "broker/vault/vault.h"
#include "policy/config/setup.h"

typedef struct {
    const Setup *setup;
    const Subject *subject;
    const Policy *policy; /* with the grants, as it is at launch; it does not outlast the launch */
    Vault *vault;
    const Consent *consent;
    const char *temporary; /* the run's TMPDIR */
    GStrv *variables;      /* the command's environment */
} SecretsPlan;
