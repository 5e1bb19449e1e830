/* The files of a run in the undo store: its label, and its journal with bytes overwritten. */
#include "base/places.h"
#include "tests/fuzz/fuzz.h"
#include "undo/journal.h"

#define RUN_ID "0123abcd"
#define FOLDER ".local/state/askfirst/undo/" RUN_ID

enum { RECORDS = 3 };

static void check_label(const guint8 *data, size_t size) {
    /* GLib refuses an escape that stands for no character, but also warns, which would end the fuzzer. */
    if (memmem(data, size, "\\u", 2) || memmem(data, size, "\\U", 2))
        return;

    fuzz_put(FOLDER "/run", data, size);
    g_autoptr(GError) error = NULL;
    g_autoptr(SavedRun) run = saved_run_open(RUN_ID, &error);
    g_assert_true(!run != !error);
    g_assert_true(!run || run->version == 1 || run->version == 2);
}

static void count_record(const Record *record G_GNUC_UNUSED, void *count) {
    ++*(guint *)count;
}

/* The first byte says where the rest goes. A journal that is still accepted has lost no record. */
static void check_journal(const guint8 *data, size_t size) {
    g_autoptr(SavedRun) run = saved_run_new(RUN_ID, "agent", places_home());
    run->folder = undo_store_open_folder(RUN_ID);
    unlinkat(run->folder, "journal", 0);

    g_autoptr(Journal) journal = NULL;
    g_assert_cmpint(journal_create(run, &journal), ==, 0);
    for (guint i = 0; i < RECORDS; i++)
        journal_add(journal, &(Record){.type = RECORD_AFTER, .path = "/a"});
    g_assert_cmpint(journal_flush(journal), ==, 0);
    g_assert_cmpint(pwrite(journal->fd, data + 1, size - 1, data[0]), ==, size - 1);

    guint count = 0;
    g_autoptr(GError) error = NULL;
    if (journal_read(run, count_record, &count, &error))
        g_assert_cmpuint(count, ==, RECORDS);
    else
        g_assert_nonnull(strstr(error->message, "damaged"));
}

int LLVMFuzzerTestOneInput(const guint8 *data, size_t size) {
    check_label(data, size);
    if (size > 0)
        check_journal(data, size);
    return 0;
}
