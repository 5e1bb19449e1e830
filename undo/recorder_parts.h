/* What recorder.c, edit.c and marking.c share. */
#pragma once

#include "base/lock.h"
#include "undo/journal.h"
#include "undo/recorder.h"
#include "undo/writers.h"

struct Recorder {
    Saver saver;
    SavedRun *own_run; /* NULL for an undo. Once there is a journal it no longer changes. */

    /* The lock guards all that follows. It is held across no copy, no sync and no walk. */
    Lock lock;
    GCond progress; /* signalled when a pause, an edit or the saving of a file ends */
    guint edits;    /* that are under way */
    bool is_paused; /* One thread has the recorder to itself, and may use it without the lock. */
    bool is_over;

    Journal *journal; /* NULL until the first record */
    int live_lock;
    char *first_command;
    bool has_changed;      /* since the last checkpoint */
    bool has_lost_records; /* before there was a journal to say so in */
    guint64 passing_names; /* made and deleted again since the journal was last compacted */

    /* Identities. A covered file needs no saving until the next checkpoint; it maps to its Cover. */
    GHashTable *covered;
    GHashTable *being_saved;
    Writers *writers;

    GArray *unsynced; /* of Blob */
    bool needs_sync;  /* a record or a blob that is not synced stands for something that is gone */
    bool is_label_synced;
    gint64 last_sync; /* monotonic */

    GThread *keeper;
    GCond has_work;
    bool is_keeper_idle;

    guint failures;
    char *first_failure;
};

typedef enum { COVER_NONE, COVER_SAVED, COVER_NEW } Cover;

/* The caller of each of these holds the lock. */

/* An edit waits for the end of a pause, and a pause for the end of all edits. */
void recorder_enter(Recorder *recorder);
void recorder_leave(Recorder *recorder);
void recorder_pause(Recorder *recorder);
void recorder_resume(Recorder *recorder);

/* Makes the run's folder and journal if need be. Returns 0 or a negative errno, like the next one. */
int recorder_open(Recorder *recorder);
int recorder_write(Recorder *recorder, const Record *record);

/* `error` is a negative errno. */
void recorder_note_failure(Recorder *recorder, const char *path, int error);

/* `time` is in microseconds since the epoch. */
void recorder_note_change(Recorder *recorder, gint64 time);

/* Records the files that the run has closed. */
void recorder_collect_closed(Recorder *recorder);

/* Has the keeper, a thread that closes, flushes, syncs and compacts, look at things soon. */
void recorder_wake_keeper(Recorder *recorder);

/* These two let go of the lock meanwhile, so they are for an edit or a pause. */
void recorder_save_content(Recorder *recorder, const Doomed *file, Blob *blob);
int recorder_sync(Recorder *recorder);

/* The least time between two syncs that nobody has asked for. */
#define SYNC_INTERVAL (200 * G_TIME_SPAN_MILLISECOND)
