/* Which parts of one variable's value are hidden. */
#pragma once

#include "secrets/mask/span.h"

typedef struct {
    Range name;
    Range value; /* inside its quotes */
    char quote;  /* or 0 */
} Assignment;

/*
 * `defined` holds the names that the file assigns. It is NULL for a value from the environment, in which no character
 * is special. With `is_example`, the value is the same in .env.example.
 */
void dotenv_value_find_spans(Spans *spans, const Assignment *assignment, GHashTable *defined, bool is_example);
