#include "policy/config/wrappers.h"

#include "base/disk.h"
#include "base/places.h"

#include <string.h>
#include <sys/stat.h>

/* A longer script does more than start a run. */
enum { MAX_WRAPPER_SIZE = 4096 };

char *wrappers_path(const char *part, const char *name) {
    return g_build_filename(places_home(), WRAPPERS_IN_HOME, part, name, NULL);
}

static bool is_program(const char *path) {
    return access(path, X_OK) == 0 && g_file_test(path, G_FILE_TEST_IS_REGULAR);
}

bool wrappers_has(const char *name) {
    if (strchr(name, '/'))
        return false;

    g_autofree char *wrapper = wrappers_path(WRAPPERS_SCRIPTS, name);
    return is_program(wrapper);
}

static bool is_same_file(const char *one, const char *other) {
    struct stat first;
    struct stat second;
    if (stat(one, &first) < 0 || stat(other, &second) < 0)
        return false;
    return first.st_dev == second.st_dev && first.st_ino == second.st_ino;
}

char *wrappers_name_at(const char *path) {
    g_autofree char *absolute = g_canonicalize_filename(path, NULL);
    g_autofree char *canonical = path_canonical(absolute, NULL);
    g_autofree char *name = g_path_get_basename(canonical);
    g_autofree char *wrapper = wrappers_path(WRAPPERS_SCRIPTS, name);
    if (!wrappers_has(name) || !is_same_file(wrapper, path))
        return NULL;
    return g_steal_pointer(&name);
}

bool wrappers_is_one(const char *path) {
    struct stat st;
    if (stat(path, &st) < 0 || !S_ISREG(st.st_mode) || st.st_size > MAX_WRAPPER_SIZE)
        return false;

    g_autofree char *text = NULL;
    if (!g_file_get_contents(path, &text, NULL, NULL))
        return false;
    return g_str_has_prefix(text, "#!") && strstr(text, WRAPPERS_SIGN);
}

static char *real_program_in(const char *folder, const char *name) {
    g_autofree char *path = g_build_filename(folder[0] ? folder : ".", name, NULL);
    if (!is_program(path) || wrappers_is_one(path))
        return NULL;
    return g_steal_pointer(&path);
}

char *wrappers_search_path(const char *name) {
    const char *search_path = g_getenv("PATH");
    if (!search_path)
        return NULL;

    g_auto(GStrv) folders = g_strsplit(search_path, ":", -1);
    for (char **folder = folders; *folder; folder++) {
        char *program = real_program_in(*folder, name);
        if (program)
            return program;
    }
    return NULL;
}

char *wrappers_remembered_program(const char *name) {
    g_autofree char *note = wrappers_path(WRAPPERS_FOUND, name);
    g_autofree char *folder = NULL;
    if (!g_file_get_contents(note, &folder, NULL, NULL) || folder[0] != '/')
        return NULL;
    return real_program_in(folder, name);
}

char *wrappers_remove_from(const char *search_path) {
    g_autofree char *scripts = wrappers_path(WRAPPERS_SCRIPTS, NULL);
    if (!path_is_directory(scripts))
        return g_strdup(search_path);

    g_auto(GStrv) folders = g_strsplit(search_path, ":", -1);
    g_autoptr(GStrvBuilder) others = g_strv_builder_new();
    for (char **folder = folders; *folder; folder++) {
        if (!is_same_file(*folder, scripts))
            g_strv_builder_add(others, *folder);
    }

    g_auto(GStrv) kept = g_strv_builder_end(others);
    return g_strjoinv(":", kept);
}
