#include "undo/limit.h"

#include "protocol/wording/words.h"

#define VARIABLE "ASKFIRST_UNDO_MB"

enum { MEBIBYTE = 1 << 20 };

bool undo_limit_parse(const char *text, guint64 *bytes, GError **error) {
    if (!text || !text[0]) {
        *bytes = UNDO_DEFAULT_LIMIT;
        return true;
    }

    guint64 mebibytes;
    if (!g_ascii_string_to_unsigned(text, 10, 0, G_MAXUINT32, &mebibytes, NULL))
        return fail(error, VARIABLE " is '%s', but must be a whole number of MiB from 0 to %u, such as 2048", text,
                    G_MAXUINT32);

    *bytes = mebibytes * MEBIBYTE;
    return true;
}

guint64 undo_limit_from_environment(void) {
    g_autoptr(GError) error = NULL;
    guint64 bytes;
    if (undo_limit_parse(g_getenv(VARIABLE), &bytes, &error))
        return bytes;

    words_say("%s; the default of %" G_GUINT64_FORMAT " applies", error->message, UNDO_DEFAULT_LIMIT / MEBIBYTE);
    return UNDO_DEFAULT_LIMIT;
}
