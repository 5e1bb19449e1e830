/* The formats of the undo store, and its limits. */
#include "tests/unit/fixture.h"
#include "undo/limit.h"
#include "undo/path_set.h"
#include "undo/prune.h"
#include "undo/record.h"
#include "undo/store.h"

#include <string.h>

#define STORE "~/.local/state/askfirst/undo"

/* Records in format 1, with paths and link texts that hold what could be taken for a separator. */
static const char RECORDS[] = "100644 4 1798220610396907319 18446744073709551615 7 /a b/ 1\n2\0\0"
                              "120777 5 -1500000000 3 0 /link\0to it\0"
                              "0 0 0 0 0 /missing\0\0"
                              "0 0 0 0 7 \0\0";
#define RECORDS_SIZE (sizeof RECORDS - 1)

static void copy_record(const char *path, State *state, void *copy) {
    record_format(copy, path, state);
    state_clear(state);
}

static void test_records_are_read_and_written_unchanged(void) {
    g_autoptr(GString) copy = g_string_new("");
    records_parse(RECORDS, RECORDS_SIZE, copy_record, copy);
    g_assert_cmpmem(copy->str, copy->len, RECORDS, RECORDS_SIZE);
}

static void test_record_has_its_fields_in_order(void) {
    const State state = {.mode = S_IFLNK | 0777, .size = 1, .modified = 2, .identity = 3, .blob = 4, .link = "text"};
    const char expected[] = "120777 1 2 3 4 /path\0text";

    g_autoptr(GString) record = g_string_new("");
    record_format(record, "/path", &state);
    g_assert_cmpmem(record->str, record->len, expected, sizeof expected);
}

static void test_record_that_is_cut_short_is_left_out(void) {
    size_t whole_records = 0;
    size_t nuls = 0;
    for (size_t size = 1; size <= RECORDS_SIZE; size++) {
        if (RECORDS[size - 1] == '\0') {
            nuls++;
            if (nuls % 2 == 0)
                whole_records = size;
        }

        g_autofree char *text = g_memdup2(RECORDS, size);
        g_autoptr(GString) copy = g_string_new("");
        records_parse(text, size, copy_record, copy);
        g_assert_cmpmem(copy->str, copy->len, RECORDS, whole_records);
    }
}

static void test_label_comes_back(void) {
    g_autoptr(SavedRun) run = saved_run_new("0123abcd", "claude", "/it's \xff\n", NULL);
    AUTO_FD int journal = saved_run_create(run);
    g_assert_cmpint(journal, >=, 0);

    g_autoptr(SavedRun) opened = saved_run_open("0123abcd", NULL);
    g_assert_nonnull(opened);
    g_assert_cmpstr(opened->agent, ==, "claude");
    g_assert_cmpstr(opened->project, ==, run->project);
    g_assert_cmpint(opened->started, ==, run->started);
    g_assert_null(opened->undoes);

    g_assert_true(saved_run_is_live(opened));
    fd_clear(&journal);
    g_assert_false(saved_run_is_live(opened));
}

static void test_bad_label_is_refused(void) {
    static const char *const cases[][2] = {
        {"(2, 'claude', b'/app', 1, '')", "*newer askfirst"},
        {"(1, 'claude', b'/a", "*is damaged*"},
        {"", "*the disk was full"},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        empty_home();
        make_file(STORE "/0123abcd/run", cases[i][0]);

        GError *error = NULL;
        g_assert_null(saved_run_open("0123abcd", &error));
        assert_message(&error, cases[i][1]);
    }
}

/* Returns the journal. */
static int create_run(const char *id, int days_ago) {
    g_autoptr(SavedRun) run = saved_run_new(id, "claude", NULL, NULL);
    run->started -= days_ago * G_TIME_SPAN_DAY;
    return saved_run_create(run);
}

static void test_pruning_keeps_recent_and_live_runs(void) {
    close(create_run("0000000a", UNDO_KEPT_DAYS + 1));
    close(create_run("0000000b", UNDO_KEPT_DAYS - 1));
    AUTO_FD int live = create_run("0000000c", UNDO_KEPT_DAYS + 1);
    g_assert_cmpint(live, >=, 0);

    undo_store_prune();

    g_assert_false(g_file_test(at(STORE "/0000000a"), G_FILE_TEST_EXISTS));
    g_assert_true(g_file_test(at(STORE "/0000000b"), G_FILE_TEST_EXISTS));
    g_assert_true(g_file_test(at(STORE "/0000000c"), G_FILE_TEST_EXISTS));
}

static guint64 limit_of(const char *text) {
    guint64 bytes = 1;
    g_assert_true(undo_limit_parse(text, &bytes, NULL));
    return bytes;
}

static void test_limit(void) {
    g_assert_cmpuint(limit_of(NULL), ==, UNDO_DEFAULT_LIMIT);
    g_assert_cmpuint(limit_of("0"), ==, 0);
    g_assert_cmpuint(limit_of("8192"), ==, G_GUINT64_CONSTANT(8) << 30);

    guint64 bytes;
    GError *error = NULL;
    g_assert_false(undo_limit_parse("8G", &bytes, &error));
    assert_message(&error, "ASKFIRST_UNDO_MB is '8G', but *");
}

static void test_nothing_below_a_fresh_path_needs_a_record(void) {
    g_autoptr(PathSet) set = path_set_new();
    g_assert_true(path_set_add(set, "/app/new"));
    g_assert_false(path_set_add(set, "/app/new"));
    g_assert_false(path_set_is_fresh(set, "/app/new"));

    path_set_mark_fresh(set, "/app/new");
    g_assert_true(path_set_is_fresh(set, "/app/new"));
    g_assert_true(path_set_is_fresh(set, "/app/new/deep/file"));
    g_assert_false(path_set_add(set, "/app/new/deep/file"));
    g_assert_true(path_set_add(set, "/app/newer"));
}

void add_tests(void) {
    fixture_add("/undo/records/unchanged", test_records_are_read_and_written_unchanged);
    fixture_add("/undo/records/fields", test_record_has_its_fields_in_order);
    fixture_add("/undo/records/cut-short", test_record_that_is_cut_short_is_left_out);
    fixture_add("/undo/label/comes-back", test_label_comes_back);
    fixture_add("/undo/label/bad", test_bad_label_is_refused);
    fixture_add("/undo/prune", test_pruning_keeps_recent_and_live_runs);
    fixture_add("/undo/limit", test_limit);
    fixture_add("/undo/path-set", test_nothing_below_a_fresh_path_needs_a_record);
}
