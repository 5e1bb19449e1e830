/* /tmp, /var/tmp and /dev/shm: a run may make new names there, and use what its agent made in this project. */
#pragma once

#include "broker/call/resolve.h"

typedef struct Scratch Scratch;

Scratch *scratch_new(struct DaemonLink *link);

/* Device, inode and birth time. NULL where there is no birth time: the number alone would pass to another's file. */
char *scratch_identity(int directory, const char *name);

/* It never waits for the daemon, since the caller may hold locks. A name that it does not know is noted in the call. */
bool scratch_allows(Call *call, Kind kind, const Target *target);

/* Asks the daemon about that name. True if it is the agent's after all, and the call is to be judged again. */
bool scratch_recall(Call *call);

/* Whether the entry lies directly in one of those directories. */
bool scratch_is_top(const char *path);

/* Notes that the run has just made `entry`. It does nothing unless that is a top name. */
void scratch_claim(Scratch *scratch, const Target *entry);
void scratch_claim_fd(Scratch *scratch, int fd);
