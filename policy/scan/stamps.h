/* Tells whether a folder has changed, by its inode and ctime, which a run cannot set. */
#pragma once

#include "base/base.h"

#include <sys/stat.h>

typedef struct {
    char text[64];
} Stamp;

/* `folder` is empty, or leads from `top` and starts with a slash. Fills `st` too. False if it cannot be reached. */
bool stamp_read(int top, const char *folder, Stamp *stamp, struct stat *st);

/* A folder as an earlier scan found it. */
typedef struct {
    const char *folder;
    const char *stamp;
    const char *entries;
    bool is_unchanged;
} StampedFolder;

/* Sets `is_unchanged` in each of an array of StampedFolder. A start waits for this, so it uses several cores. */
void stamps_check(int top, GArray *folders);
