#include "undo/compact.h"

#include <string.h>

#define FNV_PRIME G_GUINT64_CONSTANT(0x100000001b3)

/* What the records so far say of a path. */
typedef enum {
    FATE_UNSEEN,
    FATE_GONE,  /* nothing was there at first, and nothing is now */
    FATE_THERE, /* the run has made something there */
    FATE_KEPT,
} Fate;

/*
 * A stretch ends at a checkpoint, and where a directory moves and so gives paths another meaning. A path has a fate in
 * each stretch. To stay small, the table goes by a 64-bit hash of both, whose seed no run can guess.
 */
typedef struct {
    guint64 seed;
    guint64 stretch;
    GHashTable *fates;
    GHashTable *open_files; /* the identities of those that a kept record leaves open */
} Compaction;

static void advance(Compaction *compaction, const Record *record) {
    if (record->type == RECORD_CHECKPOINT || (record->flags & RECORD_IS_MOVED))
        compaction->stretch++;
}

static guint64 mix(guint64 hash, guint64 value) {
    hash = (hash ^ value) * FNV_PRIME;
    return hash ^ hash >> 32;
}

/* With `keeps_ancestors`, the directories above the path are marked as kept on the way. */
static gpointer key_of(const Compaction *compaction, const char *path, bool keeps_ancestors) {
    guint64 hash = mix(compaction->seed, compaction->stretch);
    for (const char *next = path; *next; next++) {
        if (*next == '/' && keeps_ancestors)
            g_hash_table_insert(compaction->fates, GSIZE_TO_POINTER(hash), GINT_TO_POINTER(FATE_KEPT));
        hash = mix(hash, (guchar)*next);
    }
    return GSIZE_TO_POINTER(hash);
}

static Fate fate_of(const Compaction *compaction, const char *path) {
    return GPOINTER_TO_INT(g_hash_table_lookup(compaction->fates, key_of(compaction, path, false)));
}

static Fate next_fate(Fate fate, const Record *record) {
    const State *state = &record->state;
    bool has_other_names = !S_ISDIR(state->mode) && state->names > 1;
    if (fate == FATE_KEPT || record->blob.kind != BLOB_NONE || has_other_names)
        return FATE_KEPT;

    Fate shown = state_exists(state) ? FATE_THERE : FATE_GONE;
    if (record->type == RECORD_AFTER)
        return fate == FATE_UNSEEN ? FATE_KEPT : shown;

    /* What a call finds must be what the last one left, or someone else has been there. */
    Fate expected = fate == FATE_UNSEEN ? FATE_GONE : fate;
    return shown == expected ? shown : FATE_KEPT;
}

static bool has_path(const Record *record) {
    return record->type != RECORD_CHECKPOINT && record->path[0] != '\0';
}

static void learn(const Record *record, void *data) {
    Compaction *compaction = data;
    advance(compaction, record);
    if (!has_path(record))
        return;

    Fate fate = next_fate(fate_of(compaction, record->path), record);
    gpointer key = key_of(compaction, record->path, fate == FATE_KEPT);
    g_hash_table_insert(compaction->fates, key, GINT_TO_POINTER(fate));
}

static bool is_kept(const Record *record, void *data) {
    Compaction *compaction = data;
    advance(compaction, record);
    if (record->type == RECORD_CHECKPOINT)
        return true;
    if (has_path(record) && fate_of(compaction, record->path) == FATE_GONE)
        return false;

    gpointer identity = GSIZE_TO_POINTER(record->state.identity);
    if (record->flags & RECORD_IS_OPEN) {
        g_hash_table_add(compaction->open_files, identity);
        return true;
    }
    if (record->flags & RECORD_IS_CLOSED)
        return g_hash_table_remove(compaction->open_files, identity);

    return true;
}

int journal_compact(Journal *journal) {
    int r = journal_flush(journal);
    if (r < 0)
        return r;

    g_autoptr(GHashTable) fates = g_hash_table_new(NULL, NULL);
    g_autoptr(GHashTable) open_files = g_hash_table_new(NULL, NULL);
    Compaction compaction = {
        .seed = (guint64)g_random_int() << 32 | g_random_int(),
        .fates = fates,
        .open_files = open_files,
    };
    if (!journal_read(journal->run, learn, &compaction, NULL))
        return -EBADMSG;

    compaction.stretch = 0;
    return journal_rewrite(journal, is_kept, &compaction);
}
