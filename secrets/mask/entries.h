/*
 * Splits INI, TOML and YAML into settings, line by line. A library would give their values, but not where they lie in
 * the file, and the view has to keep every other byte.
 */
#pragma once

#include "secrets/mask/span.h"

typedef enum {
    SYNTAX_NPM,    /* KEY = VALUE, where a key may hold colons */
    SYNTAX_PYTHON, /* configparser's: KEY = VALUE or KEY: VALUE, with no quotes and no comment after a value */
    SYNTAX_TOML,
    SYNTAX_YAML,
} Syntax;

typedef struct {
    char *scope;    /* its section, or the keys that it lies under with a space after each */
    char *key;      /* NULL for a line that has none */
    Range value;    /* inside its quotes; for a line with no key, all of it */
    Range comment;  /* empty if there is none */
    bool continues; /* The line is a further one of the value of `key`. */
} Entry;

/* An array of Entry, which owns their strings. */
GArray *entries_read(const char *text, Syntax syntax);

/* The value of the last such setting, or NULL. */
char *entries_find(const GArray *entries, const char *scope, const char *key);
