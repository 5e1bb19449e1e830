/* Finds out from /proc who has certain files open for writing. It reads all of the user's descriptors, so it is slow.
 */
#pragma once

#include "base/base.h"

#include <sys/stat.h>

typedef struct {
    dev_t device;
    ino_t inode;

    /* A process that hides its descriptors, or has only a mapping left, is missed. */
    guint inside;  /* the opens that this process and its descendants hold; copies of one count once */
    guint outside; /* the descriptors of all others */
} Holders;

void holders_count(Holders *files, size_t count);
