/* Small helpers for text. */
#pragma once

#include "base/base.h"

#include <string.h>

#define TEXT_DIGITS "0123456789abcdef"
#define BYTE_ORDER_MARK "\xef\xbb\xbf"

/* Some editors start a file with a byte order mark. `text` may be NULL. */
static inline const char *text_after_mark(const char *text) {
    if (text && g_str_has_prefix(text, BYTE_ORDER_MARK))
        return text + strlen(BYTE_ORDER_MARK);
    return text;
}

/* For text that is made too often for printf, which takes ten times as long. `base` is at most 16. */
static inline void text_append_number(GString *text, guint64 number, unsigned base) {
    char digits[64];
    size_t start = sizeof digits;
    do {
        digits[--start] = TEXT_DIGITS[number % base];
        number /= base;
    } while (number > 0);

    g_string_append_len(text, digits + start, (gssize)(sizeof digits - start));
}
