#include "policy/config/trust.h"

#include "base/places.h"

char *trust_file(const char *project) {
    return g_build_filename(project, ".askfirst", NULL);
}

static char *record_path(const char *project) {
    g_autofree char *state = places_state_dir();
    g_autofree char *name = g_compute_checksum_for_string(G_CHECKSUM_SHA256, project, -1);
    return g_build_filename(state, "trusted", name, NULL);
}

static char *record_text(const char *project, const char *text) {
    g_autofree char *digest = g_compute_checksum_for_string(G_CHECKSUM_SHA256, text, -1);
    return g_strdup_printf("askfirst trust 1\n%s\n%s\n", digest, project);
}

bool trust_holds(const char *project, const char *text) {
    g_autofree char *path = record_path(project);
    g_autofree char *expected = record_text(project, text);
    g_autofree char *stored = NULL;
    return g_file_get_contents(path, &stored, NULL, NULL) && g_str_equal(stored, expected);
}

bool trust_store(const char *project, const char *text, GError **error) {
    g_autofree char *path = record_path(project);
    g_autofree char *directory = g_path_get_dirname(path);
    g_autofree char *record = record_text(project, text);
    if (g_mkdir_with_parents(directory, 0700) < 0)
        return fail_errno(error, "cannot create %s", directory);
    return g_file_set_contents_full(path, record, -1, G_FILE_SET_CONTENTS_CONSISTENT | G_FILE_SET_CONTENTS_DURABLE,
                                    0600, error);
}
