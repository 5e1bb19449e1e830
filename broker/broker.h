/* One run's state. The pointers are set before the first worker starts, and last as long as the process. */
#pragma once

#include "broker/launch/run.h"
#include "policy/config/setup.h"

#include <stdatomic.h>

typedef struct {
    const RunOptions *options;
    char *id;
    Setup *setup;
    char *withheld;    /* the names of the secret variables that the run did not get */
    GArray *inherited; /* the descriptors that the command gets */
    int abi;
    bool opens_regular; /* see kernel_opens_regular() */
    int listener;
    int root;    /* a pin of "/" */
    int own_fds; /* /proc/self/fd, through which a pinned object is named and reopened */

    struct DaemonLink *link;
    struct Floor *floor;
    struct Pins *pins;
    struct Scratch *scratch;
    struct Terminals *terminals;
    struct Denials *denials;
    struct Uses *uses;
    struct Names *names;
    struct Nameserver *nameserver;
    struct Owned *owned;
    struct Pointers *pointers;
    struct Recorder *recorder;
    struct Relay *relay; /* NULL unless the run has a terminal of its own */

    /* Read-locked from judging a path to changing it; write-locked by a rename, which would make that path untrue. */
    GRWLock paths;
    /* Read-locked to hand over a descriptor; write-locked to await that, or for a stop, which would tear it. */
    GRWLock handover;
    /* Held to wait for children, so that the main thread does not take a ptrace stop that a worker waits for. */
    GMutex children;

    atomic_bool wanted_namespace;
} Broker;
