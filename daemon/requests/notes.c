#include "daemon/requests/notes.h"

#include <syslog.h>

struct Notes {
    Store *store;
    const RunInfo *run;
    GHashTable *without_grant; /* by key_of() */
};

Notes *notes_new(Store *store, const RunInfo *run) {
    Notes *notes = g_new(Notes, 1);
    *notes = (Notes){store, run, g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free)};
    return notes;
}

void notes_free(Notes *notes) {
    g_hash_table_unref(notes->without_grant);
    g_free(notes);
}

static char *key_of(Kind kind, const char *target) {
    return g_strconcat(kind_name(kind), " ", target, NULL);
}

/* A note enters the run, where a secret must not. Guessing at unknown ones would garble the user's words. */
static char *without_secrets(const Notes *notes, const char *note) {
    GString *clean = g_string_new(note);
    for (char **secret = notes->run->secrets; secret && *secret; secret++)
        g_string_replace(clean, *secret, "***", 0);
    return g_string_free(clean, FALSE);
}

static void keep_with_grant(const Notes *notes, const char *grant, const char *note) {
    g_autoptr(GError) error = NULL;
    if (note)
        store_execute(notes->store, "REPLACE INTO notes VALUES (:grant, :note)",
                      PARAMETERS(SQL_TEXT(":grant", grant), SQL_BYTES(":note", note)), &error);
    else
        store_execute(notes->store, "DELETE FROM notes WHERE grant = :grant", PARAMETERS(SQL_TEXT(":grant", grant)),
                      &error);

    if (error)
        syslog(LOG_WARNING, "the note of grant %s is lost: %s", grant, error->message);
}

void notes_keep(Notes *notes, const Request *request, const char *grant, const char *note) {
    g_autofree char *clean = note ? without_secrets(notes, note) : NULL;
    if (grant) {
        keep_with_grant(notes, grant, clean);
        return;
    }

    g_hash_table_insert(notes->without_grant, key_of(request->kind, request->target), g_strdup(clean));
    for (char **target = request->others; target && *target; target++)
        g_hash_table_insert(notes->without_grant, key_of(request->kind, *target), g_strdup(clean));
}

char *notes_find(const Notes *notes, const char *grant, Kind kind, const char *target) {
    if (!grant) {
        g_autofree char *key = key_of(kind, target);
        return g_strdup(g_hash_table_lookup(notes->without_grant, key));
    }

    char *note = NULL;
    store_query(notes->store, "SELECT note FROM notes WHERE grant = :grant", PARAMETERS(SQL_TEXT(":grant", grant)),
                row_read_string, &note, NULL);
    return note;
}
