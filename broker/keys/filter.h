/* Answers what the run asks of its agent socket. It lists keys and signs, and refuses all else. */
#pragma once

#include "broker/keys/destination.h"

typedef struct {
    const Consent *consent;
    Destinations *destinations;
} Filter;

/* Returns when the peer has left, or has sent what is no frame. */
void filter_serve(const Filter *filter, const Peer *peer);
