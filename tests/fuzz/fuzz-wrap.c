/* What wrap does to a start-up file, and its record of that. */
#include "base/places.h"
#include "policy/config/wrappers.h"
#include "tests/fuzz/fuzz.h"
#include "ui/cli/wrap/traces.h"

#define LINE ". ~/init.sh # askfirst"

static void wrap_and_unwrap(const char *path) {
    g_autoptr(Traces) wrapping = traces_open(NULL);
    g_assert_true(traces_make_own_folder(wrapping, NULL));
    g_assert_true(traces_add_line(wrapping, path, LINE, NULL));
    g_clear_pointer(&wrapping, traces_free);

    g_autoptr(Traces) unwrapping = traces_open(NULL);
    g_assert_true(traces_remove_all(unwrapping));
}

/* Every byte of the file comes back, whatever it holds and is called. */
static void check_start_up_file(const guint8 *data, size_t size) {
    g_autofree char *start = g_strdelimit(fuzz_text(data, MIN(size, NAME_MAX / 2)), "/", '_');
    g_autofree char *name = g_strconcat("rc", start, NULL);
    g_autofree char *path = g_build_filename(places_home(), name, NULL);
    fuzz_put(name, data, size);

    wrap_and_unwrap(path);

    g_autofree char *after = NULL;
    gsize after_size;
    g_assert_true(g_file_get_contents(path, &after, &after_size, NULL));
    g_assert_cmpmem(after, after_size, data, size);
    unlink(path);
}

/* The record is only read, since it can name any path. */
static void check_record(const guint8 *data, size_t size) {
    /* GLib refuses a string that is no UTF-8, but also warns, which would end the fuzzer. */
    if (!g_utf8_validate_len((const char *)data, size, NULL) || memmem(data, size, "\\u", 2) ||
        memmem(data, size, "\\U", 2))
        return;

    fuzz_put(WRAPPERS_IN_HOME "/traces.1", data, size);
    g_autoptr(GError) error = NULL;
    g_autoptr(Traces) traces = traces_open(&error);
    g_assert_true(!traces != !error);

    g_autofree char *record = wrappers_path("traces.1", NULL);
    unlink(record);
}

int LLVMFuzzerTestOneInput(const guint8 *data, size_t size) {
    check_record(data, size);
    if (!memmem(data, size, LINE, strlen(LINE)))
        check_start_up_file(data, size);
    return 0;
}
