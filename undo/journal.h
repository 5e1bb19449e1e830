/*
 * A run's journal: a header, and records that are only ever added. The header says how long the journal is, so that a
 * cut is told from a record that a crash left unfinished. Functions that return an int return a negative errno if they
 * fail.
 */
#pragma once

#include "undo/record.h"
#include "undo/store.h"

typedef struct {
    guint64 written; /* bytes; a power cut can lose some of them */
    guint64 synced;  /* bytes that it cannot lose */
    gint64 changed;  /* when the run itself last changed something, in microseconds since the epoch; or 0 */
    bool is_closed;  /* whoever wrote last has finished, so every call has its outcome */
} JournalHeader;

/* Reading */

/* Calls `func` for each record. A run in format 1 is read as if it were in today's. */
bool journal_read(const SavedRun *run, RecordFunc func, void *data, GError **error);

bool journal_read_header(const SavedRun *run, JournalHeader *header);

/* When anything was last added, in nanoseconds since the epoch. */
gint64 journal_last_write(const SavedRun *run);

/*
 * As the header's `changed`. That learns of a change only once it is made, so where the last writer was killed, its
 * last record counts too. Otherwise `undo` would take the run before this one.
 */
gint64 journal_last_change(const SavedRun *run, const JournalHeader *header);

/* Whether the run made changes that the journal has no record of. */
bool journal_is_incomplete(const SavedRun *run);

/* Writing. One process does so at a time, and one thread of it. */

typedef struct {
    const SavedRun *run;
    int fd;
    JournalHeader header;
    GString *waiting;        /* records that have been added, but not written */
    guint32 last_checkpoint; /* its number */
    guint64 records;         /* how many there are */
} Journal;

int journal_create(const SavedRun *run, Journal **journal);

/* For adding to a run's records. This gives a run in format 1 a journal. */
Journal *journal_open(const SavedRun *run, GError **error);

void journal_free(Journal *journal);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Journal, journal_free)

/* The record waits until the next flush. */
void journal_add(Journal *journal, const Record *record);

/* Writes the header and the records that wait. If that fails, they go on waiting. */
int journal_flush(Journal *journal);

/* Adds a record and flushes. If that fails, the record is dropped. */
int journal_write(Journal *journal, const Record *record);

void journal_mark_incomplete(const Journal *journal);

typedef bool (*RecordTest)(const Record *record, void *data);

/* Replaces the journal by one with only the records that pass. A crash leaves the old one or the new. */
int journal_rewrite(Journal *journal, RecordTest keep, void *data);
