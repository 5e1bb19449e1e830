/* What a run changed: each path that it touched, before and after. */
#pragma once

#include "undo/opener.h"
#include "undo/store.h"

typedef struct Change Change;
struct Change {
    char *path;
    State before;
    State after;
    bool differs; /* false for a path that the run touched, but left as it was */

    /*
     * A renamed file is never copied. So the content from before is in a blob, or else still in the inode from before,
     * or else lost.
     */
    bool is_saved;
    bool is_lost;
    Change *moved_to;   /* where the inode from before was when the run ended; may be this Change itself, or NULL */
    Change *moved_from; /* the other Change whose inode was here when the run ended, or NULL */
};

typedef struct {
    const SavedRun *run;
    Opener *opener;
    GPtrArray *all; /* of Change, sorted by path, so that a directory comes before what it holds */
    GHashTable *by_path;
} Changes;

/* `run` must outlive the result. A run that is still live is shown as things are now. */
Changes *changes_load(const SavedRun *run);
void changes_free(Changes *changes);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Changes, changes_free)

/*
 * Opens the content from before. Returns a negative errno if that was not saved, or lay in a renamed file that has
 * since changed.
 */
int changes_open_before(const Changes *changes, const Change *change);

/* Whether the path, which has the state `now`, is as it was before the run, content included. */
bool changes_is_as_before(const Changes *changes, const Change *change, const State *now);
