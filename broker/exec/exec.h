/* execve and execveat. Inside the floor the kernel carries them out; beyond it, the call is restarted on a memfd. */
#pragma once

#include "broker/caches/caches.h"
#include "broker/exec/boundary.h"
#include "broker/judge/access.h"
#include "broker/keys/keys.h"

typedef struct {
    const Access *access;
    Caches *caches;
    Keys *keys;
    Boundary *boundary; /* NULL in a run of one subject */
} Programs;

Result handle_execve(const Programs *programs, Call *call);
Result handle_execveat(const Programs *programs, Call *call);

/* For the request of askfirst-command; see broker/launcher/entry.h. */
Result handle_enter_command(const Programs *programs, Call *call);
