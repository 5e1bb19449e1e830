/* Follows a run's output just far enough to know what a prompt would be drawn over. */
#pragma once

#include "base/base.h"

typedef struct {
    bool is_alternate; /* the alternate screen is showing */
    bool in_line;      /* the cursor stands after text on its line */
    enum { ESCAPES_TEXT, ESCAPES_ESCAPE, ESCAPES_CONTROL } state;
    bool is_private, names_screen;
    unsigned number;
} Escapes;

void escapes_feed(Escapes *escapes, const guint8 *bytes, size_t size);
