#include "base/places.h"
#include "tests/fuzz/fuzz.h"
#include "undo/change_kind.h"
#include "undo/plan.h"
#include "undo/record.h"

#include <fcntl.h>

#define SEPARATOR "--\n"

/* Loading changes the modes of the directories that records name, so every path is moved below HOME. */
static void copy_record(const char *path, State *state, void *copy) {
    g_autofree char *plain = g_canonicalize_filename(path, "/");
    g_autofree char *moved = g_strconcat(places_home(), "/tree", plain, NULL);

    record_format(copy, record_is_of_path(path) ? moved : RECORD_LOST_BLOB, state);
    state_clear(state);
}

static void put_records(const char *name, const char *records, size_t size) {
    g_autoptr(GString) copy = g_string_new("");
    records_parse(records, size, copy_record, copy);
    fuzz_put(name, copy->str, copy->len);
}

/*
 * The input is the records from before a run, a line of "--", and those from after it. Without that line, the same
 * records serve as both. A newline stands for NUL.
 */
static void put_run(const guint8 *data, size_t size) {
    g_autofree char *text = fuzz_text(data, size);
    const char *end = text + strlen(text);

    const char *separator = strstr(text, SEPARATOR);
    const char *journal_end = separator ? separator : end;
    const char *snapshot = separator ? separator + strlen(SEPARATOR) : text;
    g_strdelimit(text, "\n", '\0');

    put_records(UNDO_JOURNAL, text, journal_end - text);
    put_records(UNDO_SNAPSHOT, snapshot, end - snapshot);
}

int LLVMFuzzerTestOneInput(const guint8 *data, size_t size) {
    put_run(data, size);

    AUTO_FD int folder = open(places_home(), O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    const SavedRun run = {.folder = folder};
    g_autoptr(Changes) changes = changes_load(&run);
    g_assert_cmpuint(changes->all->len, ==, g_hash_table_size(changes->by_path));

    for (guint i = 0; i < changes->all->len; i++)
        change_kind(changes, g_ptr_array_index(changes->all, i));

    char *const everything[] = {NULL};
    g_autoptr(GPtrArray) steps = plan_make(changes, everything, false);
    g_assert_cmpuint(steps->len, <=, changes->all->len);
    return 0;
}
