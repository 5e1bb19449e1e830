/*
 * Which names in /tmp, /var/tmp and /dev/shm the run's agent has made in this project. The daemon keeps the list from
 * run to run, and this is a cache of it.
 */
#pragma once

#include "broker/call/target.h"
#include "broker/client/daemon_link.h"

typedef struct ScratchNames ScratchNames;

ScratchNames *scratch_names_new(DaemonLink *link);

/* Device, inode and birth time. NULL where there is no birth time: the number alone would pass to another's file. */
char *file_identity(int directory, const char *name);

/*
 * Who made the top name that the target is or lies under, as far as is known without the daemon. Where the daemon may
 * know better, the call's unknown_scratch is set.
 */
Owner scratch_names_owner(ScratchNames *names, Call *call, const Target *target);

/* Whether the agent made that name after all. This may wait for the daemon. */
bool scratch_names_recall(ScratchNames *names, const char *identity);

/* Notes that the run has just made `name`, a top name; or, with an empty one, the file `directory` itself. */
void scratch_names_add(ScratchNames *names, int directory, const char *name);
