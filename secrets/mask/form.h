/* The forms of secret file that have a masked view, and where tools keep them. */
#pragma once

#include "policy/rules/policy.h"

typedef enum {
    FORM_UNKNOWN,
    FORM_DOTENV,
    FORM_NPMRC,
    FORM_YARNRC,
    FORM_NETRC,
    FORM_PYPIRC,
    FORM_PIP,
    FORM_CARGO,
    FORM_GH_HOSTS,
    FORM_GIT_CREDENTIALS,
} SecretForm;

/* Takes a canonical path. A path as a run spells it must not count, or the run would choose the parser. */
SecretForm secret_form_of(const Policy *policy, const char *path);

/* The name under which the credentials of such a file are lent, or NULL where each has its own. */
const char *secret_form_lends_as(SecretForm form);

/* The text of the file beside `path` that helps to read it, or NULL: .env.example, or Cargo's config.toml. */
char *secret_form_read_companion(SecretForm form, const char *path);
