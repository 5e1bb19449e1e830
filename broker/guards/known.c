#include "broker/guards/known.h"

#include "broker/history/object.h"
#include "broker/kernel/locks.h"

#include <string.h>
#include <sys/stat.h>

#define EXECUTABLE "100755 "
#define PLAIN "100644 "

/* Past these, content is no longer noted, and so asks. */
enum { MAX_NOTED = 1 << 16, MAX_REMOVED_BYTES = 64 << 20 };

struct Known {
    History *history;

    /* tables_lock guards these. */
    GHashTable *noted;   /* "HASH MODE PATH" */
    GHashTable *removed; /* a Version, by its path */
    size_t removed_bytes;
};

Known *known_new(History *history) {
    Known *known = g_new0(Known, 1);
    known->history = history;
    known->noted = g_hash_table_new(g_str_hash, g_str_equal);
    known->removed = g_hash_table_new(g_str_hash, g_str_equal);
    return known;
}

static bool is_executable(const Version *version) {
    return version->mode & (S_IXUSR | S_IXGRP | S_IXOTH);
}

static char *key_of(const char *path, const Version *version, const char *mode) {
    g_autofree char *hash = g_compute_checksum_for_bytes(G_CHECKSUM_SHA256, version->content);
    return g_strconcat(hash, " ", mode, path, NULL);
}

static void add_key(Known *known, const char *key) {
    HOLD_LOCK(&tables_lock);
    if (g_hash_table_size(known->noted) < MAX_NOTED && !g_hash_table_contains(known->noted, key))
        g_hash_table_add(known->noted, g_strdup(key));
}

void known_add(Known *known, const char *path, const Version *version) {
    if (!version->content || !S_ISREG(version->mode))
        return;

    g_autofree char *plain = key_of(path, version, PLAIN);
    add_key(known, plain);
    if (!is_executable(version))
        return;

    g_autofree char *executable = key_of(path, version, EXECUTABLE);
    add_key(known, executable);
}

static bool was_noted(Known *known, const char *path, const Version *version) {
    g_autofree char *key = key_of(path, version, is_executable(version) ? EXECUTABLE : PLAIN);
    HOLD_LOCK(&tables_lock);
    return g_hash_table_contains(known->noted, key);
}

static bool is_in_history(Known *known, const char *path, const Version *version, Depth depth) {
    g_auto(GStrv) committed = history_versions(known->history, path, depth);
    g_autofree char *sha1 = object_id(G_CHECKSUM_SHA1, "blob", version->content);
    g_autofree char *sha256 = object_id(G_CHECKSUM_SHA256, "blob", version->content);

    for (char **line = committed; *line; line++) {
        bool was_executable = g_str_has_prefix(*line, EXECUTABLE);
        if (!was_executable && (is_executable(version) || !g_str_has_prefix(*line, PLAIN)))
            continue;

        const char *id = *line + strlen(PLAIN);
        if (g_str_equal(id, sha1) || g_str_equal(id, sha256))
            return true;
    }
    return false;
}

bool known_contains(Known *known, const char *path, const Version *version) {
    if (was_noted(known, path, version))
        return true;
    if (is_in_history(known, path, version, DEPTH_RECENT))
        return true;
    return is_in_history(known, path, version, DEPTH_FULL);
}

bool known_is_committed(Known *known, const char *path, const Version *version) {
    return is_in_history(known, path, &(Version){version->content, S_IFREG}, DEPTH_RECENT);
}

bool known_has_past(Known *known, const char *path) {
    g_auto(GStrv) committed = history_versions(known->history, path, DEPTH_RECENT);
    g_auto(Version) removed = known_removed(known, path);
    return committed[0] || removed.content;
}

void known_keep_removed(Known *known, const char *path, const Version *version) {
    if (!version->content)
        return;
    known_add(known, path, version);

    HOLD_LOCK(&tables_lock);
    Version *kept = g_hash_table_lookup(known->removed, path);
    if (!kept && g_hash_table_size(known->removed) < MAX_NOTED) {
        kept = g_new0(Version, 1);
        g_hash_table_insert(known->removed, g_strdup(path), kept);
    }
    if (!kept)
        return;

    if (kept->content)
        known->removed_bytes -= g_bytes_get_size(kept->content);
    version_clear(kept);

    size_t size = g_bytes_get_size(version->content);
    if (known->removed_bytes + size > MAX_REMOVED_BYTES)
        return;
    known->removed_bytes += size;
    *kept = version_copy(version);
}

Version known_removed(Known *known, const char *path) {
    HOLD_LOCK(&tables_lock);
    const Version *kept = g_hash_table_lookup(known->removed, path);
    return kept ? version_copy(kept) : (Version){0};
}
