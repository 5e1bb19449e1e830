/*
 * The undo store: one folder for each run that changed something. It lies in the protected state directory.
 * docs/undo.md gives the format.
 */
#pragma once

#include "undo/state.h"

/* The journal, which gets a record when the run first touches a path; and the snapshot, written when the run ends. */
#define UNDO_JOURNAL "before"
#define UNDO_SNAPSHOT "after"

enum { UNDO_KEPT_DAYS = 14 };

/* One run's folder in the store. An undo gets one too, so that it can be undone in turn. */
typedef struct {
    char *id;
    char *agent;
    char *project;  /* may be NULL */
    char *undoes;   /* the run that this one is the undo of, or NULL */
    gint64 started; /* microseconds since the epoch */
    int folder;     /* -1 until it is made */
} SavedRun;

/* A run that starts now. Nothing is stored yet. */
SavedRun *saved_run_new(const char *id, const char *agent, const char *project, const char *undoes);

void saved_run_free(SavedRun *run);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(SavedRun, saved_run_free)

/* Makes the run's folder. Returns the journal, or a negative errno. The run counts as live until that is closed. */
int saved_run_create(SavedRun *run);

/*
 * Adds a record. Returns 0 or a negative errno. A failure marks the run as incomplete, and may close the journal and
 * set it to -1.
 */
int saved_run_append(int *journal, const char *path, const State *state);

SavedRun *saved_run_open(const char *id, GError **error);

void saved_run_remove(const SavedRun *run);

/* Whether the run still records. */
bool saved_run_is_live(const SavedRun *run);
void saved_run_wait_for_end(const SavedRun *run);

/* Whether the run made changes that the journal has no record of. */
bool saved_run_is_incomplete(const SavedRun *run);

/* Every SavedRun that can be opened, the latest first. */
GPtrArray *undo_store_list(void);

/* The ID of a run after `since` that found no room even for its label, so that its project is unknown; or NULL. */
char *undo_store_find_unlabelled(gint64 since);
