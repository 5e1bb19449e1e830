/*
 * One call's change to the file system, as the recorder hears of it: each path is touched before the call acts, and the
 * end of the edit records what the call left there. No checkpoint falls within an edit, so it must not wait for long,
 * and a thread has one at a time.
 */
#pragma once

#include "undo/recorder.h"

/* What a call is about to do to what is at a path. Content is saved only when it is about to be lost. */
typedef enum {
    LOSES_NOTHING, /* the inode stays in sight, with its content */
    LOSES_NAME,    /* it is unlinked or replaced */
    LOSES_CONTENT, /* it is written, or goes where its changes are not seen */
} Loss;

typedef struct {
    Recorder *recorder;
    GArray *touches; /* NULL until the first */
} Edit;

static inline Edit edit_begin(Recorder *recorder) {
    return (Edit){.recorder = recorder};
}

/*
 * `directory` and `name` lead to `path`, and `directory` stays open until the edit ends. With an empty `name`, it is
 * the file itself. Returns false if what is there could not be recorded or saved.
 */
bool edit_touch(Edit *edit, const char *path, int directory, const char *name, Loss loss);

/* Whether the file that was touched last is saved by a hard link, and so must not change any more. */
bool edit_has_linked(const Edit *edit);

/* For a path that came into being with a directory that arrived from where nothing is recorded. */
void edit_add_arrival(Edit *edit, const char *path, int directory, const char *name);

/* The call has opened the path that it touched as `file`, with these flags. With no path, it may be a file that is
 * open. */
void edit_opened(Edit *edit, int file, int flags);

void edit_end(Edit *edit);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Edit, edit_end)
