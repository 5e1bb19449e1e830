#include "undo/journal.h"

#include "undo/format_1.h"

#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define JOURNAL "journal"
#define NEW_JOURNAL "journal.part"

/* This bit in the journal's mode says that records are missing. Setting it needs no room on the disk. */
#define INCOMPLETE_BIT S_ISVTX

enum { BOOT_ID_SIZE = 36, HEADER_CHECK_SIZE = 16, HEADER_ATTEMPTS = 3, FLUSHED_AT_ONCE = 1 << 16 };

/* The header as it is stored. Its numbers are little-endian. */
typedef struct {
    guint64 written;
    guint64 synced;
    guint64 changed;
    guint32 is_closed;
    char boot[BOOT_ID_SIZE];
    char check[HEADER_CHECK_SIZE]; /* the first digits of the SHA-256 of all above */
} StoredHeader;

static const char *this_boot(void) {
    static char boot[BOOT_ID_SIZE];
    static gsize is_read;
    if (g_once_init_enter(&is_read)) {
        AUTO_FD int file = open("/proc/sys/kernel/random/boot_id", O_RDONLY | O_CLOEXEC);
        if (file >= 0)
            (void)!read(file, boot, sizeof boot);
        g_once_init_leave(&is_read, 1);
    }
    return boot;
}

static char *header_check(const StoredHeader *stored) {
    return g_compute_checksum_for_data(G_CHECKSUM_SHA256, (const guchar *)stored, offsetof(StoredHeader, check));
}

static int write_header(int fd, const JournalHeader *header) {
    StoredHeader stored = {
        .written = GUINT64_TO_LE(header->written),
        .synced = GUINT64_TO_LE(header->synced),
        .changed = GUINT64_TO_LE(header->changed),
        .is_closed = GUINT32_TO_LE(header->is_closed),
    };
    memcpy(stored.boot, this_boot(), sizeof stored.boot);
    g_autofree char *check = header_check(&stored);
    memcpy(stored.check, check, sizeof stored.check);

    ssize_t size = pwrite(fd, &stored, sizeof stored, 0);
    if (size < 0)
        return negative_errno(size);
    return size == sizeof stored ? 0 : -ENOSPC;
}

/* `promised` gets the length that the journal must have. After a new start of the computer, that is what was synced. */
static bool read_header_once(int fd, JournalHeader *header, guint64 *promised) {
    StoredHeader stored;
    if (pread(fd, &stored, sizeof stored, 0) != sizeof stored)
        return false;

    g_autofree char *check = header_check(&stored);
    if (memcmp(stored.check, check, sizeof stored.check) != 0)
        return false;

    *header = (JournalHeader){
        .written = GUINT64_FROM_LE(stored.written),
        .synced = GUINT64_FROM_LE(stored.synced),
        .changed = (gint64)GUINT64_FROM_LE(stored.changed),
        .is_closed = stored.is_closed != 0,
    };
    bool is_same_boot = memcmp(stored.boot, this_boot(), sizeof stored.boot) == 0;
    *promised = is_same_boot ? header->written : header->synced;
    return true;
}

/* A live run may be writing the header just as it is read. */
static bool read_header(int fd, JournalHeader *header, guint64 *promised) {
    for (int attempt = 0; attempt < HEADER_ATTEMPTS; attempt++) {
        if (read_header_once(fd, header, promised))
            return true;
        g_usleep(G_TIME_SPAN_MILLISECOND);
    }
    return false;
}

/* Reading */

static bool is_in_format_1(const SavedRun *run) {
    return run->version == 1 && faccessat(run->folder, JOURNAL, F_OK, 0) < 0;
}

/* Returns the length with its NUL, or 0 if there is no whole string. */
static size_t read_string(FILE *file, char **text, size_t *room) {
    ssize_t length = getdelim(text, room, '\0', file);
    if (length <= 0 || (*text)[length - 1] != '\0')
        return 0;
    return length;
}

/* Reads as far as there are sound records, but not past `end`, and returns where that is. */
static guint64 read_records(FILE *file, guint64 end, const char *project, RecordFunc func, void *data) {
    g_autofree char *first = NULL;
    g_autofree char *second = NULL;
    size_t first_room = 0;
    size_t second_room = 0;

    guint64 position = sizeof(StoredHeader);
    if (fseeko(file, (off_t)position, SEEK_SET) < 0)
        return position;

    while (position < end) {
        size_t first_size = read_string(file, &first, &first_room);
        if (first_size == 0)
            break;

        size_t second_size = read_string(file, &second, &second_room);
        if (second_size == 0 || !record_parse(first, second, project, func, data))
            break;
        position += first_size + second_size;
    }
    return position;
}

G_DEFINE_AUTOPTR_CLEANUP_FUNC(FILE, fclose)

/* In `header`, `written` becomes the end of the last sound record. */
static bool read_journal(const SavedRun *run, JournalHeader *header, RecordFunc func, void *data, GError **error) {
    AUTO_FD int fd = openat(run->folder, JOURNAL, O_RDONLY | O_CLOEXEC);
    if (fd < 0 && errno == ENOENT)
        return saved_run_fail_damaged(run, "its journal is missing", error);

    g_autoptr(FILE) file = fd < 0 ? NULL : fdopen(fd, "r");
    if (!file)
        return fail_errno(error, "cannot read the journal of run %s", run->id);
    fd_steal(&fd);

    guint64 promised;
    if (!read_header(fileno(file), header, &promised))
        return saved_run_fail_damaged(run, "its journal has no sound header", error);

    guint64 end = read_records(file, header->written, run->project, func, data);
    if (end < promised)
        return saved_run_fail_damaged(run, "its journal is cut short or garbled", error);

    header->written = end;
    return true;
}

bool journal_read(const SavedRun *run, RecordFunc func, void *data, GError **error) {
    if (is_in_format_1(run))
        return format_1_read(run, func, data, error);

    JournalHeader header;
    return read_journal(run, &header, func, data, error);
}

bool journal_read_header(const SavedRun *run, JournalHeader *header) {
    if (is_in_format_1(run)) {
        *header = (JournalHeader){.changed = MAX(run->started, format_1_last_write(run) / 1000)};
        return true;
    }

    AUTO_FD int fd = openat(run->folder, JOURNAL, O_RDONLY | O_CLOEXEC);
    guint64 promised;
    return fd >= 0 && read_header(fd, header, &promised);
}

gint64 journal_last_write(const SavedRun *run) {
    g_auto(State) state = state_read(run->folder, JOURNAL, NULL);
    return state.modified;
}

gint64 journal_last_change(const SavedRun *run, const JournalHeader *header) {
    if (header->is_closed)
        return header->changed;

    return MAX(header->changed, journal_last_write(run) / 1000);
}

bool journal_is_incomplete(const SavedRun *run) {
    g_auto(State) state = state_read(run->folder, run->version == 1 ? FORMAT_1_BEFORE : JOURNAL, NULL);
    return (state.mode & INCOMPLETE_BIT) != 0;
}

/* Writing */

static Journal *journal_new(const SavedRun *run, int fd) {
    Journal *journal = g_new0(Journal, 1);
    journal->run = run;
    journal->fd = fd;
    journal->header.written = sizeof(StoredHeader);
    journal->waiting = g_string_new("");
    return journal;
}

void journal_free(Journal *journal) {
    fd_clear(&journal->fd);
    g_string_free(journal->waiting, TRUE);
    g_free(journal);
}

int journal_create(const SavedRun *run, Journal **journal) {
    int fd = undo_store_create_file(run->folder, JOURNAL);
    if (fd < 0)
        return fd;

    *journal = journal_new(run, fd);
    return 0;
}

static void count_record(const Record *record, void *data) {
    Journal *journal = data;
    journal->records++;
    if (record->type == RECORD_CHECKPOINT)
        journal->last_checkpoint = record->checkpoint.number;
}

void journal_add(Journal *journal, const Record *record) {
    record_format(journal->waiting, record, journal->run->project);
    count_record(record, journal);
}

int journal_flush(Journal *journal) {
    GString *waiting = journal->waiting;
    ssize_t size = pwrite(journal->fd, waiting->str, waiting->len, (off_t)journal->header.written);
    if (size < 0)
        return negative_errno(size);
    if ((size_t)size < waiting->len)
        return -ENOSPC;

    JournalHeader header = journal->header;
    header.written += size;
    int r = write_header(journal->fd, &header);
    if (r < 0)
        return r;

    journal->header = header;
    g_string_truncate(waiting, 0);
    return 0;
}

int journal_write(Journal *journal, const Record *record) {
    size_t waited = journal->waiting->len;
    record_format(journal->waiting, record, journal->run->project);

    int r = journal_flush(journal);
    if (r < 0) {
        g_string_truncate(journal->waiting, waited);
        return r;
    }

    count_record(record, journal);
    return 0;
}

void journal_mark_incomplete(const Journal *journal) {
    fchmod(journal->fd, 0600 | INCOMPLETE_BIT);
}

/* Replacing the journal */

typedef struct {
    Journal *copy;
    RecordTest keep; /* NULL keeps all */
    void *data;
    int error;
} Copying;

static void copy_record(const Record *record, void *data) {
    Copying *copying = data;
    if (copying->error < 0)
        return;
    if (copying->keep && !copying->keep(record, copying->data))
        return;

    journal_add(copying->copy, record);
    if (copying->copy->waiting->len >= FLUSHED_AT_ONCE)
        copying->error = journal_flush(copying->copy);
}

static int fill_and_install(Copying *copying) {
    Journal *copy = copying->copy;
    const SavedRun *run = copy->run;
    if (!journal_read(run, copy_record, copying, NULL))
        return -EBADMSG;
    if (copying->error < 0)
        return copying->error;

    copy->header.synced = copy->header.written + copy->waiting->len;
    int r = journal_flush(copy);
    if (r < 0)
        return r;

    if (journal_is_incomplete(run))
        journal_mark_incomplete(copy);
    if (fsync(copy->fd) < 0)
        return negative_errno(-1);

    return negative_errno(renameat(run->folder, NEW_JOURNAL, run->folder, JOURNAL));
}

static int replace(const SavedRun *run, RecordTest keep, void *data, Journal **journal) {
    JournalHeader header;
    if (!journal_read_header(run, &header))
        return -EBADMSG;

    int fd = undo_store_create_file(run->folder, NEW_JOURNAL);
    if (fd < 0)
        return fd;

    g_autoptr(Journal) copy = journal_new(run, fd);
    copy->header.changed = header.changed;
    int r = fill_and_install(&(Copying){.copy = copy, .keep = keep, .data = data});
    if (r < 0) {
        unlinkat(run->folder, NEW_JOURNAL, 0);
        return r;
    }

    *journal = g_steal_pointer(&copy);
    return 0;
}

int journal_rewrite(Journal *journal, RecordTest keep, void *data) {
    int r = journal_flush(journal);
    if (r < 0)
        return r;

    g_autoptr(Journal) copy = NULL;
    r = replace(journal->run, keep, data, &copy);
    if (r < 0)
        return r;

    fd_clear(&journal->fd);
    journal->fd = fd_steal(&copy->fd);
    journal->header = copy->header;
    journal->records = copy->records;
    return 0;
}

static bool open_journal(const SavedRun *run, Journal **journal, GError **error) {
    if (is_in_format_1(run)) {
        int r = replace(run, NULL, NULL, journal);
        if (r < 0)
            return fail(error, "cannot write the journal of run %s: %s", run->id, g_strerror(-r));
        return true;
    }

    g_autoptr(Journal) opened = journal_new(run, -1);
    if (!read_journal(run, &opened->header, count_record, opened, error))
        return false;

    opened->fd = openat(run->folder, JOURNAL, O_RDWR | O_CLOEXEC);
    if (opened->fd < 0)
        return fail_errno(error, "cannot write the journal of run %s", run->id);

    opened->header.changed = journal_last_change(run, &opened->header);
    opened->header.is_closed = false;
    *journal = g_steal_pointer(&opened);
    return true;
}

Journal *journal_open(const SavedRun *run, GError **error) {
    Journal *journal = NULL;
    return open_journal(run, &journal, error) ? journal : NULL;
}
