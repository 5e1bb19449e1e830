/* Reading, copying and comparing the whole content of regular files. */
#pragma once

#include "base/base.h"

/*
 * Opens a regular file for reading, whatever its mode, and follows no symlink. An empty `name` means what `directory`
 * itself refers to. Returns a descriptor or a negative errno.
 */
int file_content_open(int directory, const char *name);

/* Copies a file into an empty one: as a reflink where there are any, and with its holes. Returns 0 or a negative errno.
 */
int file_content_copy(int from, int to);

/* False, too, if either cannot be read. */
bool file_content_equal(int one, int other);

/* 128 bits of a hash, in hex. */
typedef struct {
    char text[33];
} Digest;

/* Holes count as the zeros that they stand for, but take no time. Returns 0 or a negative errno. */
int file_content_digest(int file, Digest *digest);

/* The same by MD5 and not SHA-256, in a quarter of the time. It shows an accident, but two can be made alike. */
int file_content_quick_digest(int file, Digest *digest);

/* Whether opening the pinned file would wait for a lease. Its holder is asked to give that up, as by any open. */
bool file_content_is_leased(int pin);

typedef enum { WRITERS_NONE, WRITERS_SOME, WRITERS_UNKNOWN } WriterPresence;

/* Whether any process has the file open or mapped for writing. `file` is open for reading, or negative. */
WriterPresence file_content_writers(int file);
