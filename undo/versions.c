#include "undo/versions.h"

#include "undo/history.h"
#include "undo/journal.h"

typedef struct {
    char *run;
    Blob blob;
} SavedVersion;

struct Versions {
    const Changes *changes;
    GHashTable *saved;   /* maps the key of a state to a SavedVersion; NULL until one is needed */
    const char *reading; /* the run whose journal is being read */
};

static void saved_version_free(gpointer data) {
    SavedVersion *version = data;
    g_free(version->run);
    g_free(version);
}

Versions *versions_new(const Changes *changes) {
    Versions *versions = g_new0(Versions, 1);
    versions->changes = changes;
    return versions;
}

void versions_free(Versions *versions) {
    g_clear_pointer(&versions->saved, g_hash_table_unref);
    g_free(versions);
}

static char *key_of(const State *state) {
    return g_strdup_printf("%" G_GUINT64_FORMAT " %" G_GUINT64_FORMAT " %" G_GINT64_FORMAT, state->identity,
                           state->size, state->modified);
}

static void note_version(const Record *record, void *data) {
    const Versions *versions = data;
    if (!blob_is_stored(&record->blob))
        return;

    SavedVersion *version = g_new(SavedVersion, 1);
    *version = (SavedVersion){g_strdup(versions->reading), record->blob};
    g_hash_table_insert(versions->saved, key_of(&record->state), version);
}

static void read_later_runs(Versions *versions) {
    const SavedRun *own = versions->changes->run;
    versions->saved = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, saved_version_free);

    g_autoptr(GPtrArray) runs = history_list();
    for (guint i = 0; i < runs->len; i++) {
        const PastRun *past = g_ptr_array_index(runs, i);
        if (past->changed < own->started || g_str_equal(past->id, own->id))
            continue;

        g_autoptr(SavedRun) run = saved_run_open(past->id, NULL);
        versions->reading = past->id;
        if (run)
            journal_read(run, note_version, versions, NULL);
    }
}

int versions_open_after(Versions *versions, const Change *change) {
    const State *after = change_after(change);
    if (change->now.size == after->size && change->now.modified == after->modified)
        return opener_open_file(versions->changes->opener, change->path);

    if (!versions->saved)
        read_later_runs(versions);

    g_autofree char *key = key_of(after);
    const SavedVersion *version = g_hash_table_lookup(versions->saved, key);
    g_autoptr(SavedRun) run = version ? saved_run_open(version->run, NULL) : NULL;
    if (!run || blob_check(run->folder, &version->blob, true) != BLOB_IS_SOUND)
        return -ESTALE;

    return blob_open(run->folder, &version->blob);
}
