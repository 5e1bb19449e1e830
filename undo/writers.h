/*
 * The files that a run has open for writing. Its writes pass no broker, so a file is the run's from the open until the
 * last close, which inotify reports. A close that is none of the run's shows that someone else wrote the file too.
 * Events keep their order, so they need not be read at once. The caller does the locking.
 */
#pragma once

#include "undo/blob.h"

typedef struct {
    int pin;
    State state;        /* at the open, or at the last checkpoint */
    Blob blob;          /* the content at the last checkpoint, if the file was open then */
    bool may_be_mapped; /* then it can change without getting a new time */
    bool is_shared;
    bool is_lock;  /* one of git's, which counts as a change only once it is renamed */
    bool has_left; /* the run has at some time moved it to where nothing is recorded */
    guint calls;   /* that are under way on the file; it is not finished while there are any */

    /* Only writers.c uses these. */
    int watch; /* negative if there is none */
    guint opens;
    guint closes;
    guint audited_closes;
    guint own_holders; /* as the last audit found them, if it found no others; else 0 */
    bool was_opened_again;
    gint64 outlived_since; /* when the run's last close was seen to leave a writer; or 0 */
} Writer;

typedef struct Writers Writers;

Writers *writers_new(void);
void writers_free(Writers *writers);

guint writers_count(const Writers *writers);
Writer *writers_find(const Writers *writers, guint64 identity);

/* All of them, as an array of Writer that is valid until one is finished. */
GPtrArray *writers_list(const Writers *writers);

/* Counts one open of the file, which has this state. Returns NULL if it cannot be kept track of. */
Writer *writers_add(Writers *writers, int directory, const char *name, const State *state);

/* `changed` is the file's ctime in nanoseconds. */
typedef void (*FinishedFunc)(const Writer *writer, const State *state, gint64 changed, void *data);

/* Calls `func` for each file that the run has closed, and forgets it. With `is_over`, the run has no process left. */
void writers_collect(Writers *writers, bool is_over, FinishedFunc func, void *data);

/*
 * For a checkpoint: finds out which of the files that stay open someone else has written, where the counts leave a
 * doubt, or with `is_thorough` for all. No call may be under way, and it may take long.
 */
void writers_audit(Writers *writers, bool is_thorough);

/* After that checkpoint: a file no longer counts as shared once the other writer has gone. */
void writers_forgive(Writers *writers);

/* Ignores the closes since a thorough audit, which were those of a rewind. */
void writers_skip_events(Writers *writers);
