/* What a file or symlink holds at one moment. It is a copy, so nothing that a run does can change it. */
#pragma once

#include "base/base.h"

#include <sys/types.h>

enum { MAX_VERSION_SIZE = 4 << 20 };

typedef struct {
    GBytes *content; /* NULL where there is no version */
    mode_t mode;     /* with its type */
} Version;

void version_clear(Version *version);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Version, version_clear)

Version version_copy(const Version *version);

/* There is none for another type of file, or for one that is too large or cannot be read. */
Version version_of_entry(int directory, const char *name);
Version version_of_fd(int fd);

/* These return 0 or a negative errno. The first makes an open file hold the content and no more. */
int version_write(const Version *version, int fd);
int version_create(const Version *version, int directory, const char *name);

/* What a call would put at a guarded path. */
typedef struct {
    char *path;
    Version before; /* what is there, or was until the run removed it */
    Version after;
} Proposal;

void proposal_clear(Proposal *proposal);
