/*
 * A blob is the content that a file once had. It lies in a run's folder of the store, which each function takes. Those
 * that return an int return a negative errno if they fail.
 */
#pragma once

#include "undo/file_content.h"
#include "undo/state.h"

/* The numbers are stored. */
typedef enum {
    BLOB_NONE = 0,     /* nothing had to be saved */
    BLOB_LOST = 1,     /* it could not be saved */
    BLOB_COPY = 2,     /* named after its digest, and shared with all that is equal */
    BLOB_LINK = 3,     /* the deleted file itself, named after its identity */
    BLOB_FORMAT_1 = 4, /* named after a number; only its size is known */
} BlobKind;

typedef struct {
    BlobKind kind;
    guint64 number;
    guint64 size;
    gint64 modified; /* stands in for the digest of a link that has none */
    Digest digest;   /* may be empty */
} Blob;

typedef struct {
    char text[sizeof(Digest) + sizeof ".lost"];
} BlobName;

BlobName blob_name(const Blob *blob);

static inline bool blob_is_stored(const Blob *blob) {
    return blob->kind != BLOB_NONE && blob->kind != BLOB_LOST;
}

/* Sets a blob's digest from the open file that has its content. */
int blob_take_digest(Blob *blob, int file);

/* Returns a descriptor to read from. */
int blob_open(int folder, const Blob *blob);

/* Keeps a file that is about to lose its last name by a hard link, which copies nothing. */
int blob_link(int folder, int directory, const char *name, const State *state, Blob *blob);

/* Puts a copy in the place of the link to this file, if there is one, since the file may change after all. */
void blob_unshare(int folder, guint64 identity);

/* Finds a copy that some run has made of this open file, if the file cannot have changed since. It reads nothing. */
bool blob_find_copy(int folder, int file, Blob *blob);

/* Copies an open file. Returns 1 if that takes new room in the store, and 0 if an equal blob was there. */
int blob_copy(int folder, int file, Blob *blob);

typedef enum { BLOB_IS_SOUND, BLOB_IS_GIVEN_UP, BLOB_IS_DAMAGED } BlobHealth;

/* With `thoroughly`, the content is read too. */
BlobHealth blob_check(int folder, const Blob *blob, bool thoroughly);

/* Removes the shared copies that no run has a use for. */
void blob_sweep_shared(void);
