/*
 * A run that opens a guarded file for writing gets a draft: a file with no name. A draft is
 *  - open, while the run can still write it;
 *  - then settled, which installs it if its content is known, and otherwise leaves it
 *  - waiting, until the command has paused or needs it; and then
 *  - in review, together with all others that waited, until the user has answered.
 *
 * This file only keeps them. broker/fs/draft_*.c take them through those steps.
 */
#pragma once

#include "broker/call/call.h"

#include <sys/stat.h>

/* A draft of a secret file. Its open was allowed, so it is never judged: see broker/fs/secret_write.h. */
typedef struct {
    int file; /* the real one, open for writing */
    Version before;
    int flags;   /* of the run's open */
    bool is_new; /* That open has made the file. */
} SecretDraft;

typedef struct {
    char *path;
    char *spelled; /* or NULL */
    Author author;
    int fd;              /* for reading */
    bool is_on_disk;     /* It lies in the file system of its path, and can be linked there. Otherwise it is a memfd. */
    bool is_renamed;     /* It is to replace whatever has its path. */
    Version found;       /* what the file held on the disk when the draft was begun */
    Version version;     /* set when it is settled */
    SecretDraft *secret; /* or NULL */
} Draft;

void draft_free(Draft *draft);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Draft, draft_free)

/* Whether a descriptor or mapping can still write it. */
bool draft_has_writer(const Draft *draft);

typedef struct Drafts Drafts;

/* With `nobody_is_asked`, a draft is of use only for content that is known. */
Drafts *drafts_new(bool nobody_is_asked);

bool drafts_nobody_is_asked(const Drafts *drafts);
bool drafts_have_room(const Drafts *drafts);

/* Whether there is none in any state. This takes no lock. */
bool drafts_are_done(const Drafts *drafts);

/* Takes a draft that is open. */
void drafts_add(Drafts *drafts, Draft *draft);

/*
 * A draft on the disk keeps its nameless path in each descriptor of it, also once it is installed. This gives its real
 * path, so that no such descriptor leads past the guard; or NULL for any other file.
 */
char *drafts_path_of_inode(Drafts *drafts, const struct stat *st);

/*
 * One thread settles at a time, and the others wait for it. The first returns the drafts that have no writer, or with
 * `all` every open one. The second takes that array back, and leaves the drafts that are still in it waiting.
 */
GPtrArray *drafts_begin_settling(Drafts *drafts, bool all);
void drafts_end_settling(Drafts *drafts, GPtrArray *unknown);

/* Notes that the draft's content is now on the disk. */
void drafts_note_installed(Drafts *drafts, const Draft *draft);

/* Whether `on_disk`, which is at the draft's path now, was put there meanwhile, and not by another draft. */
bool draft_is_overtaken(Drafts *drafts, const Draft *draft, GBytes *on_disk);

/* A copy of the content that waits for this path, or no version. */
Version drafts_waiting_version(Drafts *drafts, const char *path);

/*
 * Programs write a temporary file and then rename or remove it, and in a guarded folder that file is a draft. So the
 * user is not asked about its name: these give a draft another path, where it is judged anew, or drop it. They return
 * whether a draft was open or waiting at `path`.
 */
bool drafts_rename(Drafts *drafts, const char *path, const char *new_path);
bool drafts_remove(Drafts *drafts, const char *path);

typedef enum {
    MEETING_REWRITE, /* a call that starts another draft of the path, which takes the place of one that waits */
    MEETING_PATH,    /* a call that uses the path */
    MEETING_TREE,    /* a call that moves or removes all below the path */
    MEETING_NAME,    /* a call of which only the last name is known */
    MEETING_ANY,
} Meeting;

/* Whether a call would meet a draft that waits or is in review. */
bool drafts_are_met(Drafts *drafts, Meeting meeting, const char *text);

/* Each call of the run puts the review off a little, unless that call has to wait for it. */
void drafts_note_activity(Drafts *drafts);
void drafts_hurry(Drafts *drafts);

/* The drafts whose review is due, or NULL. They stay the table's, which frees them at the review's end. */
const GPtrArray *drafts_begin_review(Drafts *drafts);
void drafts_end_review(Drafts *drafts);
