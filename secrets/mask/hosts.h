/* Whom each tool would send a credential of its settings to. */
#pragma once

#include "secrets/mask/entries.h"
#include "secrets/mask/form.h"

/* HOST[:PORT], or NULL. `companion` holds the settings of Cargo's config.toml, which names its registries. */
char *hosts_find(SecretForm form, const Entry *credential, const GArray *entries, const GArray *companion);
