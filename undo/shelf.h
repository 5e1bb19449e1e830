/* The store of undo data: one folder for each run that changed something. It lies in the protected state directory. */
#pragma once

#include "undo/state.h"

#define SHELF_BEFORE "before"
#define SHELF_AFTER "after"

typedef struct {
    char *id, *agent, *project; /* `project` may be NULL */
    char *undoes;               /* the run that this one is the undo of, or NULL */
    gint64 started;
    int directory;
} Shelf;

void shelf_free(Shelf *shelf);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Shelf, shelf_free)

/* Makes the folder of a shelf whose other fields are set. Returns the locked journal, to append to; or -1. */
int shelf_create(Shelf *shelf);

Shelf *shelf_open(const char *id, GError **error);

/* All that can be opened, the latest first. */
GPtrArray *shelf_list(void);

/* The ID of a run after `since` that found no room even to say what its project is; or NULL. */
char *shelf_find_blank(gint64 since);

void shelf_remove(const Shelf *shelf);

/* Whether its run still records. With `wait`, it returns only once that is false. */
bool shelf_is_live(const Shelf *shelf, bool wait);

/* Marks, and tells, that a change could not even be noted. Marking needs no room on the disk. */
void shelf_mark_incomplete(int journal);
bool shelf_is_incomplete(const Shelf *shelf);

typedef struct {
    char text[24];
} BlobName;
BlobName shelf_blob_name(guint64 blob);

/* Removes what is too old, and then the oldest until the rest fits. The latest stays. */
void shelf_prune(void);
