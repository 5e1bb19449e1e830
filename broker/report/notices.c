#include "broker/report/notices.h"

#include "broker/kernel/locks.h"
#include "protocol/wording/words.h"

/* A broker serves one run, so what this process has said is what the run has said. */
static bool is_first_use(const char *format) {
    static GHashTable *said;

    HOLD_LOCK(&tables_lock);
    if (!said)
        said = g_hash_table_new(g_str_hash, g_str_equal);
    return g_hash_table_add(said, (char *)format);
}

void notice_once(const char *format, ...) {
    if (!is_first_use(format))
        return;

    va_list arguments;
    va_start(arguments, format);
    g_autofree char *line = g_strdup_vprintf(format, arguments);
    va_end(arguments);

    words_say("%s", line);
}
