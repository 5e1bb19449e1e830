/* /tmp, /var/tmp and /dev/shm: a run may make new names there, and use what its agent made in this project. */
#pragma once

#include "daemon/broker/resolve.h"

typedef struct Scratch Scratch;

Scratch *scratch_new(struct Link *link);

/* Device, inode and birth time. NULL where there is no birth time: the number alone would pass to another's file. */
char *scratch_identity(int directory, const char *name);

bool scratch_allows(Scratch *scratch, Kind kind, const Target *target);

/* Whether the entry lies directly in one of those directories. */
bool scratch_is_top(const char *path);

/* Notes that the run has just made `entry`. It does nothing unless that is a top name. */
void scratch_claim(Scratch *scratch, const Target *entry);
void scratch_claim_fd(Scratch *scratch, int fd);
