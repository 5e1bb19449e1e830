/* Takes one call to its answer. */
#pragma once

#include "broker/trap/filter.h"

typedef struct {
    Families families;
    const Access *access;
    const Asker *asker;
    GrantCache *grants;
    GitLinks *git_links;
    DraftReview *review;
    unsigned floor_lacks;
} Dispatcher;

void dispatch(const Dispatcher *dispatcher, Call *call);
