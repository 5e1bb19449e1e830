#include "policy/config/trust.h"

#include "base/places.h"

char *trust_file(const char *project) {
    return g_build_filename(project, ".askfirst", NULL);
}

/* Each project has one record, named by the hash of its path. */
static char *record_path(const char *project) {
    g_autofree char *state = places_state_dir();
    g_autofree char *name = g_compute_checksum_for_string(G_CHECKSUM_SHA256, project, -1);
    return g_build_filename(state, "trusted", name, NULL);
}

/* The number is the version of this stored format. */
static char *record_text(const char *project, const char *text) {
    g_autofree char *digest = g_compute_checksum_for_string(G_CHECKSUM_SHA256, text, -1);
    return g_strdup_printf("askfirst trust 1\n%s\n%s\n", digest, project);
}

bool trust_holds(const char *project, const char *text) {
    g_autofree char *path = record_path(project);
    g_autofree char *stored = NULL;
    if (!g_file_get_contents(path, &stored, NULL, NULL))
        return false;

    g_autofree char *expected = record_text(project, text);
    return g_str_equal(stored, expected);
}

bool trust_store(const char *project, const char *text, GError **error) {
    g_autofree char *path = record_path(project);
    g_autofree char *directory = g_path_get_dirname(path);
    if (g_mkdir_with_parents(directory, 0700) < 0)
        return fail_errno(error, "cannot create %s", directory);

    g_autofree char *record = record_text(project, text);
    GFileSetContentsFlags flags = G_FILE_SET_CONTENTS_CONSISTENT | G_FILE_SET_CONTENTS_DURABLE;
    return g_file_set_contents_full(path, record, -1, flags, 0600, error);
}
