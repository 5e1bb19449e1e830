/* What the fuzz targets share. A target asserts what must hold for any input. HOME is an empty folder of its own. */
#pragma once

#include "policy/rules/guard.h"

#include "policy/rules/policy.h"
#include "tests/unit/shipped.h"

#include <string.h>

/* Each target defines this. */
int LLVMFuzzerTestOneInput(const guint8 *data, size_t size);

/* The input, as far as its first NUL. */
char *fuzz_text(const guint8 *data, size_t size);

/* Writes a file below HOME, and the folders that lead to it. */
void fuzz_put(const char *name, const void *data, size_t size);

/* Absolute, and without ".", ".." or an empty name. */
void assert_canonical(const char *path);

/* Valid UTF-8, with no character that a screen would obey. It frees the text. */
void assert_safe_to_show(char *owned);
