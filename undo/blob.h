/*
 * A blob is the content that a file had before a run. It lies in that run's folder of the store, under a number.
 * Each function takes that folder. Those that return an int return a negative errno if they fail.
 */
#pragma once

#include "base/base.h"

typedef struct {
    char text[24];
} BlobName;

BlobName blob_name(guint64 blob);

bool blob_exists(int folder, guint64 blob);

/* Returns a descriptor to read from. */
int blob_open(int folder, guint64 blob);

/* Makes the blob a hard link to a file. That copies nothing, but the blob changes whenever the file does. */
int blob_link(int folder, guint64 blob, int directory, const char *name);

/* Makes the blob a copy of an open file. It is written as `temporary` and renamed, so a blob is never half a copy. */
int blob_copy(int folder, guint64 blob, int from, const char *temporary);

void blob_remove(int folder, guint64 blob);
