/*
 * A stand-in is the worthless value that a run holds in place of a secret. Clients check a token's shape, so it has the
 * secret's well-known prefix, alphabet and length. Nothing else of it depends on the secret.
 */
#pragma once

#include "base/base.h"

/* The same key and label give the same stand-in for every value of one shape. It never equals a value that is not
 * empty. */
char *stand_in_make(GBytes *key, const char *label, const char *value);

/* Whether `text` is what that key and label give for a value of any shape, such as one that has since been replaced. */
bool stand_in_is_of(GBytes *key, const char *label, const char *text);
