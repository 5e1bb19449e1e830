/* Opens a URL outside the run, each time that the user agrees. Logging in needs this. */
#pragma once

#include "broker/judge/access.h"
#include "broker/judge/asking.h"

typedef struct {
    const Access *access;
    const Asker *asker;
} Browser;

/* For the prctl that the run's xdg-open makes; see broker/opener/. */
Result handle_open_url(const Browser *browser, Call *call);
