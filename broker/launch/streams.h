/* The descriptors and the terminal that a run starts with. */
#pragma once

#include "broker/judge/terminals.h"
#include "broker/launch/options.h"

typedef struct {
    GArray *fds;          /* that the command inherits */
    Relay *relay;         /* NULL unless the run has a terminal of its own */
    Terminals *terminals; /* those among them all that the run may open again */
} Streams;

bool streams_prepare(const RunOptions *options, Streams *streams, GError **error);

/* Once the command has them: whoever is at the other end of a pipe must see it close when the run closes it. */
void streams_release(const Streams *streams);
