/* The commits that were made since a checkpoint. They are read from git's reflog, so no git runs on what a run wrote.
 */
#pragma once

#include "undo/changes.h"

typedef struct {
    const Change *reflog;
    char *id;
    char *subject; /* the run's own text */
    bool is_later; /* it was made after the run's last */
} Commit;

/* Calls `func` for each line of a reflog that tells of a new commit. `end` is the offset after that line. */
typedef void (*ReflogFunc)(const char *id, const char *subject, size_t end, void *data);
void reflog_parse(const char *text, size_t size, ReflogFunc func, void *data);

/* An array of Commit, the oldest first. */
GArray *commits_find(const Changes *changes);
