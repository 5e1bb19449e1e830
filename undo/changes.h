/* What a run changed: each path that it touched, before and after. */
#pragma once

#include "undo/reach.h"
#include "undo/shelf.h"

typedef struct Change Change;
struct Change {
    char *path;
    State before, after;
    bool differs;
    bool is_saved;    /* the content from before is in a blob */
    Change *moved_to; /* where the inode from before was when the run ended; may be the same path, or NULL */
    Change *moved_from;
    bool is_lost; /* the content from before is in neither */
};

typedef struct {
    const Shelf *shelf;
    Reach *reach;
    GPtrArray *all; /* of Change, by path, so that a directory comes before what it holds */
    GHashTable *by_path;
} Changes;

/* A run that is still live is shown as things are now. */
Changes *changes_load(const Shelf *shelf);
void changes_free(Changes *changes);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Changes, changes_free)

/* Opens the content from before. It fails if that was not saved, or lay in a renamed file that has since changed. */
int changes_open_before(const Changes *changes, const Change *change);

/* Whether the path, which has the state `now`, is as it was before the run, content included. */
bool changes_is_as_before(const Changes *changes, const Change *change, const State *now);

/* The length of the part of `path` that is a git directory, or 0. */
size_t changes_git_dir(const char *path);
