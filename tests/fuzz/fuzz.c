#include "tests/fuzz/fuzz.h"

#include "base/places.h"

char *fuzz_text(const guint8 *data, size_t size) {
    return g_strndup((const char *)data, size);
}

void fuzz_put(const char *name, const void *data, size_t size) {
    g_autofree char *path = g_build_filename(places_home(), name, NULL);
    g_autofree char *folder = g_path_get_dirname(path);
    static bool is_checked;
    if (!is_checked) {
        g_autoptr(GDir) home = g_dir_open(places_home(), 0, NULL);
        if (!home || g_dir_read_name(home))
            g_error("HOME must be an empty folder; use scripts/fuzz");
        is_checked = true;
    }
    g_assert_no_errno(g_mkdir_with_parents(folder, 0700));
    unlink(path); /* ext4 writes a file out when it is truncated and filled again. */
    g_assert_true(g_file_set_contents_full(path, data, (gssize)size, G_FILE_SET_CONTENTS_NONE, 0600, NULL));
}

void assert_canonical(const char *path) {
    g_autofree char *plain = g_canonicalize_filename(path, "/");
    g_assert_cmpstr(path, ==, plain);
    g_assert_null(strstr(path, "//"));
}

void assert_safe_to_show(char *owned) {
    g_autofree char *shown = owned;
    g_assert_true(g_utf8_validate(shown, -1, NULL));

    for (const char *at = shown; *at; at = g_utf8_next_char(at)) {
        GUnicodeType type = g_unichar_type(g_utf8_get_char(at));
        g_assert_cmpint(type, !=, G_UNICODE_CONTROL);
        g_assert_cmpint(type, !=, G_UNICODE_FORMAT);
        g_assert_cmpint(type, !=, G_UNICODE_LINE_SEPARATOR);
    }
}
