/* Text that is made too often for printf, which takes ten times as long. */
#pragma once

#include "base/base.h"

#define TEXT_DIGITS "0123456789abcdef"

/* `base` is at most 16. */
static inline void text_append_number(GString *text, guint64 number, unsigned base) {
    char digits[64];
    size_t start = sizeof digits;
    do {
        digits[--start] = TEXT_DIGITS[number % base];
        number /= base;
    } while (number > 0);

    g_string_append_len(text, digits + start, (gssize)(sizeof digits - start));
}
