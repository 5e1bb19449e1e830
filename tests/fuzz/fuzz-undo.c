#include "base/places.h"
#include "tests/fuzz/fuzz.h"
#include "undo/changes.h"

#include <fcntl.h>

typedef struct {
    GString *text;
    bool is_journal;
} Copy;

/* Loading opens up the folders that records name, so every path is moved below HOME. */
static void copy_record(const char *path, State *state, void *data) {
    Copy *copy = data;
    g_autofree char *plain = g_canonicalize_filename(path, "/");
    g_autofree char *moved = g_strconcat(places_home(), "/tree", plain, NULL);
    state_format(copy->text, copy->is_journal && path[0] != '/' ? "" : moved, state);
    state_clear(state);
}

static void put_records(int directory, const char *name, const char *records, size_t size) {
    g_autoptr(GString) text = g_string_new("");
    fuzz_put("input", records, size);
    g_assert_true(state_parse_file(directory, "input", copy_record, &(Copy){text, g_str_equal(name, SHELF_BEFORE)}));
    fuzz_put(name, text->str, text->len);
}

/* The input is the records from before a run, a line of "--", and those from after it. A newline stands for NUL. */
int LLVMFuzzerTestOneInput(const guint8 *data, size_t size) {
    g_autofree char *text = fuzz_text(data, size);
    size = strlen(text);
    const char *gap = strstr(text, "--\n");
    size_t end = gap ? (size_t)(gap - text) : size, start = gap ? end + strlen("--\n") : 0;
    g_strdelimit(text, "\n", '\0');

    AUTO_FD int directory = open(places_home(), O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    put_records(directory, SHELF_BEFORE, text, end);
    put_records(directory, SHELF_AFTER, text + start, size - start);
    Shelf shelf = {.directory = directory};
    g_autoptr(Changes) changes = changes_load(&shelf);
    g_assert_cmpuint(changes->all->len, ==, g_hash_table_size(changes->by_path));
    return 0;
}
