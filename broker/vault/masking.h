/* Masks a file's content or a variable's value, and puts the secrets that can be lent into the vault. */
#pragma once

#include "broker/vault/vault.h"
#include "secrets/mask/view.h"

/* `companion` is as for view_new(). */
View *masking_file(Vault *vault, SecretForm form, const char *path, GBytes *content, const char *companion);

/* NULL as for view_of_variable(). */
char *masking_variable(Vault *vault, const char *name, const char *value);

/* The values in `content` that are this file's own stand-ins, also for values that it no longer has. */
GStrv masking_find_stand_ins(Vault *vault, SecretForm form, const char *path, GBytes *content, const char *companion);
