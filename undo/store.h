/*
 * The undo store: one folder for each run that changed something. It lies in the protected state directory.
 * docs/undo.md gives the format. Functions that return an int return a negative errno if they fail.
 */
#pragma once

#include "undo/state.h"

enum { UNDO_KEPT_DAYS = 14 };

/* One run's folder in the store. */
typedef struct {
    char *id;
    char *agent;
    char *project;            /* may be NULL */
    guint64 project_identity; /* by which the project is known after a rename; or 0 */
    gint64 started;           /* microseconds since the epoch */
    guint32 version;          /* of the format that it was started in */
    bool is_undo;             /* format 1 gave an undo a folder of its own */
    int folder;               /* -1 while it is not open */
} SavedRun;

/* A run that starts now. Nothing is stored yet. */
SavedRun *saved_run_new(const char *id, const char *agent, const char *project);

void saved_run_free(SavedRun *run);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(SavedRun, saved_run_free)

/* Makes the run's folder, and then its label, which lets others open it. The run is live until the result is closed. */
int saved_run_create(SavedRun *run);
int saved_run_write_label(const SavedRun *run);
int saved_run_sync_label(const SavedRun *run);

SavedRun *saved_run_open(const char *id, GError **error);

/* Whether the run still records. */
bool saved_run_is_live(const SavedRun *run);
void saved_run_wait_for_end(const SavedRun *run);

/* Waits until no other command works on the run, and keeps them out until it is freed. */
void saved_run_lock(const SavedRun *run);

/* Sets the error, and returns false. `part` says what is wrong. */
bool saved_run_fail_damaged(const SavedRun *run, const char *part, GError **error);

/* The path of a name in the store, or with NULL of the store itself. */
char *undo_store_path(const char *name);

/* The IDs of the runs that have a folder, whether or not they can be opened. */
GStrv undo_store_list_ids(void);

/* Each makes a private folder or an empty file if need be, whatever the umask, and opens it. */
int undo_store_open_folder(const char *name);
int undo_store_create_file(int folder, const char *name);

/* As saved_run_is_live(), for a run that need not have its label yet. */
bool undo_store_has_live_run(const char *id);

/* Returns false if something is left. */
bool undo_store_remove(const char *id);

/* The store keeps a little room taken, so that it has some to give up when the disk is full. False if it had none. */
bool undo_store_release_reserve(void);
