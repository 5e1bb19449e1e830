/* What a run has changed since one of its checkpoints: each entry that differs, and what is there now. */
#pragma once

#include "undo/opener.h"
#include "undo/replay.h"

typedef struct Change Change;
struct Change {
    Entry *entry;
    char *path;        /* where the entry is now; in a directory that is gone, where it was */
    char *former_path; /* where it was at the checkpoint */
    State now;
    bool is_rewritten; /* the file that was here has other content now, wherever it is */

    /* Where the run has swapped a folder for another, these lead from each one's file to the other's at that path. */
    const Change *predecessor;
    const Change *successor;
};

typedef struct {
    const SavedRun *run;
    Replay *replay;
    Opener *opener;
    GPtrArray *all; /* of Change, sorted by path, so that a directory comes before what it holds */
    GHashTable *by_entry;
    GHashTable *split; /* a set of the Files whose names did not all come from one file, or go to one */
} Changes;

/* `run` must outlive the result. Checkpoint 0 is its start. Fails if the journal or the size of any blob is wrong. */
Changes *changes_load(const SavedRun *run, guint32 checkpoint, GError **error);

/* Takes a replay that has been settled. */
Changes *changes_new(const SavedRun *run, Replay *replay);

void changes_free(Changes *changes);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Changes, changes_free)

/* The change at an entry, which may be NULL; or NULL. */
Change *changes_at(const Changes *changes, const Entry *entry);

/* The states at the checkpoint and as the run left it. They are empty where there was nothing. */
const State *change_before(const Change *change);
const State *change_after(const Change *change);

/* Whether it is a change to git's index that stages nothing. */
bool change_only_refreshes_index(const Change *change);

/* Whether only the file's time has changed, as when git finds that it has an object already. */
bool change_only_freshens(const Change *change);

/* Whether the content from the checkpoint is gone for good. */
bool change_is_lost(const Change *change);

/* Opens a file's content at the checkpoint. Returns a negative errno if that is not to be had. */
int changes_open_before(const Changes *changes, const File *file);

/* Whether what is at the path now is like what was there at the checkpoint, content included. */
bool changes_is_as_before(const Changes *changes, const Change *change);

typedef enum {
    CHANGE_NONE, /* another change says it: a rename is told at its new path */
    CHANGE_CREATED,
    CHANGE_CHANGED,
    CHANGE_RENAMED,
    CHANGE_DELETED,
} ChangeKind;

/* What a person would call the change. */
ChangeKind change_kind(const Change *change);

/* "created"; NULL for CHANGE_NONE. */
const char *change_kind_name(ChangeKind kind);

/* For a rename, the change at the old name; in a swapped folder, the predecessor; else NULL. */
const Change *changes_origin(const Changes *changes, const Change *change);
