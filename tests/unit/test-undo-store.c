/* The formats of the undo store, and its limits. */
#include "tests/unit/fixture.h"
#include "undo/file_content.h"
#include "undo/history.h"
#include "undo/journal.h"
#include "undo/limit.h"
#include "undo/prune.h"

#include <fcntl.h>
#include <string.h>
#include <sys/stat.h>

#define STORE "~/.local/state/askfirst/undo"
#define JOURNAL STORE "/0123abcd/journal"

/* Their paths and texts hold what could be taken for a separator. */
static const Record RECORDS[] = {
    {.type = RECORD_CHECKPOINT, .checkpoint = {0, 5, "echo 1 2\n", "a label"}},
    {.type = RECORD_BEFORE,
     .path = "/app/a b/ 1\n2",
     .state = {.mode = S_IFREG | 0644, .size = 4, .modified = -1500000000, .identity = G_MAXUINT64, .names = 2},
     .blob = {.kind = BLOB_COPY, .size = 4, .digest = {"0123456789abcdef0123456789abcdef"}}},
    {.type = RECORD_AFTER, .path = "/link", .state = {.mode = S_IFLNK | 0777, .link = "to it"}},
    {.type = RECORD_AFTER, .path = RECORD_NO_PATH, .flags = RECORD_IS_CLOSED | RECORD_IS_SHARED},
};

static void copy_record(const Record *record, void *copy) {
    record_format(copy, record, NULL);
}

static GString *format_records(void) {
    GString *text = g_string_new("");
    for (size_t i = 0; i < G_N_ELEMENTS(RECORDS); i++)
        copy_record(&RECORDS[i], text);
    return text;
}

/* Returns the lock that keeps the run live. */
static int create_run(SavedRun *run) {
    int lock = saved_run_create(run);
    g_assert_cmpint(lock, >=, 0);

    g_autoptr(Journal) journal = NULL;
    g_assert_cmpint(journal_create(run, &journal), ==, 0);
    for (size_t i = 0; i < G_N_ELEMENTS(RECORDS); i++)
        g_assert_cmpint(journal_write(journal, &RECORDS[i]), ==, 0);

    g_assert_cmpint(saved_run_write_label(run), >, 0);
    return lock;
}

static bool reads_as_written(const SavedRun *run) {
    g_autoptr(GString) copy = g_string_new("");
    if (!journal_read(run, copy_record, copy, NULL))
        return false;

    g_autoptr(GString) written = format_records();
    g_assert_cmpmem(copy->str, copy->len, written->str, written->len);
    return true;
}

static void test_record_has_its_fields_in_order(void) {
    const Record record = {
        .type = RECORD_BEFORE,
        .path = "/app/path",
        .flags = RECORD_IS_OPEN,
        .state =
            {.mode = S_IFLNK | 0777, .size = 2, .modified = 3, .identity = 4, .names = 5, .staged = 6, .link = "text"},
        .blob = {.kind = BLOB_LINK, .number = 7, .size = 8},
    };
    const char expected[] = "392a5637B1 120777 2 3 4 5 6 3 7 8 - ./path\0text";

    g_autoptr(GString) text = g_string_new("");
    record_format(text, &record, "/app");
    g_assert_cmpmem(text->str, text->len, expected, sizeof expected);
}

static void test_every_cut_and_every_changed_byte_is_noticed(void) {
    g_autoptr(SavedRun) run = saved_run_new("0123abcd", "claude", "/app");
    close(create_run(run));
    g_assert_true(reads_as_written(run));

    g_autofree char *whole = NULL;
    gsize size;
    g_assert_true(g_file_get_contents(at(JOURNAL), &whole, &size, NULL));
    AUTO_FD int file = open(at(JOURNAL), O_WRONLY | O_CLOEXEC);

    for (gsize position = 0; position < size; position++) {
        g_assert_no_errno(ftruncate(file, position));
        g_assert_false(reads_as_written(run));

        whole[position] ^= 1;
        g_assert_no_errno(pwrite(file, whole, size, 0));
        g_assert_false(reads_as_written(run));
        whole[position] ^= 1;
        g_assert_no_errno(pwrite(file, whole, size, 0));
    }
}

static void test_record_that_a_kill_left_unfinished_is_no_damage(void) {
    g_autoptr(SavedRun) run = saved_run_new("0123abcd", "claude", "/app");
    close(create_run(run));

    AUTO_FD int file = open(at(JOURNAL), O_WRONLY | O_APPEND | O_CLOEXEC);
    g_assert_no_errno(write(file, "half of one", strlen("half of one")));
    g_assert_true(reads_as_written(run));
}

/* The header is the four numbers, the boot's ID and the check. */
static void pretend_other_boot(void) {
    enum { BOOT_OFFSET = 28, CHECK_OFFSET = 64, CHECK_SIZE = 16 };
    guchar header[CHECK_OFFSET];
    AUTO_FD int file = open(at(JOURNAL), O_RDWR | O_CLOEXEC);
    g_assert_cmpint(read(file, header, sizeof header), ==, sizeof header);

    header[BOOT_OFFSET] = 'x';
    g_autofree char *check = g_compute_checksum_for_data(G_CHECKSUM_SHA256, header, sizeof header);
    g_assert_no_errno(pwrite(file, header, sizeof header, 0));
    g_assert_no_errno(pwrite(file, check, CHECK_SIZE, CHECK_OFFSET));
}

static void test_power_cut_may_lose_only_what_was_not_synced(void) {
    g_autoptr(SavedRun) run = saved_run_new("0123abcd", "claude", "/app");
    close(create_run(run));
    g_autoptr(Journal) journal = journal_open(run, NULL);
    guint64 synced = journal->header.written;
    journal->header.synced = synced;
    g_assert_cmpint(journal_write(journal, &RECORDS[1]), ==, 0);
    pretend_other_boot();

    g_assert_no_errno(ftruncate(journal->fd, synced + 3));
    g_assert_true(reads_as_written(run));
    g_assert_no_errno(ftruncate(journal->fd, synced - 1));
    g_assert_false(reads_as_written(run));
}

static Digest digest_of(int file) {
    Digest digest;
    g_assert_cmpint(file_content_digest(file, &digest), ==, 0);
    return digest;
}

static void test_hole_is_the_same_as_zeros(void) {
    enum { SIZE = 300000, DATA_OFFSET = 100001 };
    AUTO_FD int sparse = open(at("~/sparse"), O_RDWR | O_CREAT | O_CLOEXEC, 0600);
    AUTO_FD int dense = open(at("~/dense"), O_RDWR | O_CREAT | O_CLOEXEC, 0600);
    g_autofree char *zeros = g_malloc0(SIZE);
    g_assert_no_errno(ftruncate(sparse, SIZE));
    g_assert_no_errno(write(dense, zeros, SIZE));

    g_assert_no_errno(pwrite(sparse, "x", 1, DATA_OFFSET));
    g_assert_false(file_content_equal(sparse, dense));
    g_assert_false(g_str_equal(digest_of(sparse).text, digest_of(dense).text));

    g_assert_no_errno(pwrite(dense, "x", 1, DATA_OFFSET));
    g_assert_true(file_content_equal(sparse, dense));
    g_assert_true(g_str_equal(digest_of(sparse).text, digest_of(dense).text));
}

static void test_label_comes_back(void) {
    g_autoptr(SavedRun) run = saved_run_new("0123abcd", "claude", "/it's \xff\n");
    AUTO_FD int lock = create_run(run);

    g_autoptr(SavedRun) opened = saved_run_open("0123abcd", NULL);
    g_assert_nonnull(opened);
    g_assert_cmpstr(opened->agent, ==, "claude");
    g_assert_cmpstr(opened->project, ==, run->project);
    g_assert_cmpint(opened->started, ==, run->started);

    g_assert_true(saved_run_is_live(opened));
    fd_clear(&lock);
    g_assert_false(saved_run_is_live(opened));
}

static void test_bad_label_is_refused(void) {
    static const char *const cases[][2] = {
        {"(3, 'claude', b'/app', 1, '')\n", "*newer askfirst"},
        {"(1, 'claude', b'/a", "*is damaged*"},
        {"", "*the disk was full*"},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        empty_home();
        make_file(STORE "/0123abcd/run", cases[i][0]);

        GError *error = NULL;
        g_assert_null(saved_run_open("0123abcd", &error));
        assert_message(&error, cases[i][1]);
    }
}

static int create_old_run(const char *id, int days_ago) {
    g_autoptr(SavedRun) run = saved_run_new(id, "claude", NULL);
    run->started -= days_ago * G_TIME_SPAN_DAY;
    int lock = create_run(run);

    /* The journal of a run that did not finish counts as changed when it was last written. */
    struct timespec then = {.tv_sec = run->started / G_USEC_PER_SEC};
    g_assert_no_errno(utimensat(run->folder, "journal", (struct timespec[]){then, then}, 0));
    return lock;
}

static void test_pruning_keeps_a_long_run_that_has_just_changed_something(void) {
    close(create_old_run("0000000a", UNDO_KEPT_DAYS + 1));
    g_autoptr(SavedRun) run = saved_run_open("0000000a", NULL);
    g_autoptr(Journal) journal = journal_open(run, NULL);
    journal->header.changed = g_get_real_time();
    g_assert_cmpint(journal_flush(journal), ==, 0);

    undo_store_prune();

    g_assert_true(g_file_test(at(STORE "/0000000a"), G_FILE_TEST_EXISTS));
}

static void test_pruning_keeps_recent_and_live_runs(void) {
    close(create_old_run("0000000a", UNDO_KEPT_DAYS + 1));
    close(create_old_run("0000000b", UNDO_KEPT_DAYS - 1));
    AUTO_FD int live = create_old_run("0000000c", UNDO_KEPT_DAYS + 1);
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

static void test_checkpoint_ids(void) {
    g_autofree char *run = NULL;
    guint32 number;
    g_assert_true(checkpoint_id_parse("0123abcd_12", &run, &number));
    g_assert_cmpstr(kept(checkpoint_id(run, number)), ==, "0123abcd_12");

    static const char *const bad[] = {"", "_1", "0123abcd_", "0123abcd_-1", "0123abc_1", "0123abcd_1_2", "../x_1"};
    for (size_t i = 0; i < G_N_ELEMENTS(bad); i++)
        g_assert_false(checkpoint_id_parse(bad[i], &run, &number));
}

void add_tests(void) {
    fixture_add("/undo/journal/fields", test_record_has_its_fields_in_order);
    fixture_add("/undo/journal/damage", test_every_cut_and_every_changed_byte_is_noticed);
    fixture_add("/undo/journal/kill", test_record_that_a_kill_left_unfinished_is_no_damage);
    fixture_add("/undo/journal/power-cut", test_power_cut_may_lose_only_what_was_not_synced);
    fixture_add("/undo/content/holes", test_hole_is_the_same_as_zeros);
    fixture_add("/undo/label/comes-back", test_label_comes_back);
    fixture_add("/undo/label/bad", test_bad_label_is_refused);
    fixture_add("/undo/prune", test_pruning_keeps_recent_and_live_runs);
    fixture_add("/undo/prune-long-run", test_pruning_keeps_a_long_run_that_has_just_changed_something);
    fixture_add("/undo/limit", test_limit);
    fixture_add("/undo/checkpoint-ids", test_checkpoint_ids);
}
