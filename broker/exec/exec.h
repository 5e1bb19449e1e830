/* execve and execveat. Inside the floor the kernel carries them out; beyond it, the call is restarted on a memfd. */
#pragma once

#include "broker/caches/caches.h"
#include "broker/judge/access.h"
#include "broker/keys/keys.h"

typedef struct {
    const Access *access;
    Caches *caches;
    Keys *keys;
} Programs;

Result handle_execve(const Programs *programs, Call *call);
Result handle_execveat(const Programs *programs, Call *call);
