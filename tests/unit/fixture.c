#include "tests/unit/fixture.h"

#include "base/path.h"
#include "base/places.h"

#include <ftw.h>
#include <stdio.h>

static GPtrArray *strings;

const char *kept(char *text) {
    g_ptr_array_add(strings, text);
    return text;
}

const char *at(const char *name) {
    return kept(path_expand(name, places_home(), "/"));
}

void make_folder(const char *name) {
    g_assert_no_errno(g_mkdir_with_parents(at(name), 0700));
}

void make_file(const char *name, const char *text) {
    make_folder(kept(g_path_get_dirname(name)));
    g_assert_true(g_file_set_contents_full(at(name), text, -1, G_FILE_SET_CONTENTS_NONE, 0600, NULL));
}

void make_link(const char *name, const char *text) {
    make_folder(kept(g_path_get_dirname(name)));
    g_assert_no_errno(symlink(text, at(name)));
}

static int remove_entry(const char *path, const struct stat *st G_GNUC_UNUSED, int type G_GNUC_UNUSED,
                        struct FTW *position) {
    return position->level > 0 ? remove(path) : 0;
}

void empty_home(void) {
    g_assert_no_errno(nftw(places_home(), remove_entry, 16, FTW_DEPTH | FTW_PHYS));
}

void assert_message(GError **error, const char *pattern) {
    g_assert_nonnull(*error);
    if (!g_pattern_match_simple(pattern, (*error)->message))
        g_test_fail_printf("'%s' does not match '%s'", (*error)->message, pattern);
    g_clear_error(error);
}

static void run_one(gconstpointer test) {
    strings = g_ptr_array_new_with_free_func(g_free);
    ((GTestFunc)test)();
    empty_home();
    g_ptr_array_unref(strings);
}

void fixture_add(const char *name, GTestFunc test) {
    g_test_add_data_func(name, (gconstpointer)test, run_one);
}

int main(int argc, char **argv) {
    static const char *const unset[] = {"XDG_CONFIG_HOME", "XDG_STATE_HOME", "XDG_RUNTIME_DIR",
                                        "DBUS_SESSION_BUS_ADDRESS"};
    g_autofree char *home = g_dir_make_tmp("askfirst-unit-XXXXXX", NULL);
    g_assert_nonnull(home);
    g_setenv("HOME", home, TRUE);
    for (size_t i = 0; i < G_N_ELEMENTS(unset); i++)
        g_unsetenv(unset[i]);

    g_test_init(&argc, &argv, NULL);
    g_assert_cmpstr(g_get_home_dir(), ==, home); /* empty_home() must never meet a real one. */
    add_tests();
    int status = g_test_run();
    g_assert_no_errno(rmdir(home));
    return status;
}
