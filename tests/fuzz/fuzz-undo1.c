#include "base/places.h"
#include "tests/fuzz/fuzz.h"
#include "undo/format_1.h"

#include <fcntl.h>

#define SEPARATOR "--\n"

/*
 * The input is the records from before a run, a line of "--", and those from after it. Without that line, the same
 * records serve as both. A newline stands for NUL.
 */
static void put_run(const guint8 *data, size_t size) {
    g_autofree char *text = fuzz_text(data, size);
    const char *end = text + strlen(text);

    const char *separator = strstr(text, SEPARATOR);
    const char *before_end = separator ? separator : end;
    const char *after = separator ? separator + strlen(SEPARATOR) : text;
    g_strdelimit(text, "\n", '\0');

    fuzz_put(FORMAT_1_BEFORE, text, before_end - text);
    fuzz_put(FORMAT_1_AFTER, after, end - after);
}

static void ignore(const Record *record G_GNUC_UNUSED, void *data G_GNUC_UNUSED) {
}

/* An undo writes these records to a journal, and must be able to read that again. */
static void check_record(const Record *record, void *data G_GNUC_UNUSED) {
    g_autoptr(GString) text = g_string_new("");
    record_format(text, record, NULL);
    g_assert_true(record_parse(text->str, text->str + strlen(text->str) + 1, NULL, ignore, NULL));
}

int LLVMFuzzerTestOneInput(const guint8 *data, size_t size) {
    put_run(data, size);

    AUTO_FD int folder = open(places_home(), O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    const SavedRun run = {.id = "0123abcd", .version = 1, .folder = folder};
    format_1_read(&run, check_record, NULL, NULL);
    return 0;
}
