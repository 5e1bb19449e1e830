#include "broker/judge/random_names.h"

#include "broker/kernel/locks.h"
#include "policy/rules/temp_names.h"

/* Such a name lasts for one save. One that has been forgotten is asked for like any other file. */
enum { MAX_REMEMBERED = 256 };

/* The latest first. tables_lock guards it. */
static GQueue made = G_QUEUE_INIT;

void random_names_note_made(const char *path) {
    if (!temp_name_has_random_end(path))
        return;

    HOLD_LOCK(&tables_lock);
    g_queue_push_head(&made, g_strdup(path));
    if (made.length > MAX_REMEMBERED)
        g_free(g_queue_pop_tail(&made));
}

bool random_names_is_foreign(const char *path) {
    if (!temp_name_has_random_end(path))
        return false;

    HOLD_LOCK(&tables_lock);
    return !g_queue_find_custom(&made, path, (GCompareFunc)g_strcmp0);
}
