/*
 * Plays a journal from one checkpoint to its end, which gives the part of the file system that the run touched, as it
 * was then and as the run left it. Records name paths, but a directory takes its entries along when it moves, so the
 * result is a tree of entries and the files that they lead to.
 */
#pragma once

#include "undo/record.h"
#include "undo/store.h"

typedef struct Entry Entry;

/* A file of any type. */
typedef struct {
    State before; /* at the checkpoint; empty for one that was made since */
    State after;
    Blob blob; /* its content at the checkpoint; BLOB_NONE if the file itself still has that */

    bool is_open; /* the run may still be writing it */
    bool is_held;
    bool has_others_work;
    bool is_untouched; /* a directory that is known only for what it holds */
    guint calls;       /* that have no outcome in the journal */

    Entry *home;         /* one that led to it at the checkpoint, or NULL */
    Entry *place;        /* one that led to it last, or NULL. It may lead elsewhere by now: see file_place(). */
    GHashTable *entries; /* a directory's, by name; may be NULL */
} File;

/* A name in a directory. */
struct Entry {
    File *directory;
    char *name;
    File *was; /* at the checkpoint, or NULL */
    File *is;  /* as the run left it, or NULL */
    bool has_others_work;
    guint calls;
};

typedef struct {
    File *root;
    GPtrArray *files;
    GPtrArray *entries;
    GHashTable *by_identity;
    GHashTable *unfinished; /* maps the path of each call that has no outcome to how many there are */
    GArray *blobs;          /* every Blob that the journal names, also before the checkpoint */

    guint32 checkpoint;
    bool has_begun; /* the checkpoint was found */
} Replay;

Replay *replay_new(guint32 checkpoint);
void replay_free(Replay *replay);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Replay, replay_free)

/* A RecordFunc, whose data is the Replay. */
void replay_add(const Record *record, void *data);

/* Plays a run's journal. Fails if that is damaged, or lacks the checkpoint. */
Replay *replay_run(const SavedRun *run, guint32 checkpoint, GError **error);

/* Whether the run touched this path, as it is now, or anything below it. */
bool replay_knows(const Replay *replay, const char *path);

/* Finds the entry at a path as the run left it, and adds one if there is none. */
Entry *replay_entry_at(Replay *replay, const char *path);
Entry *replay_entry_in(Replay *replay, File *directory, const char *name);

/* Gives each file that still has a name a place: one that it had at the checkpoint, if there is any. */
void replay_choose_places(const Replay *replay);

static inline bool file_is_new(const File *file) {
    return !state_exists(&file->before);
}

/* An entry that leads to the file now, or NULL. */
static inline Entry *file_place(const File *file) {
    return file->place && file->place->is == file ? file->place : NULL;
}

/* NULL if the entry's directory is gone. */
char *entry_present_path(const Entry *entry);

/* The path at the checkpoint. Below a directory that was made since, it is the last one that the entry had. */
char *entry_former_path(const Entry *entry);
