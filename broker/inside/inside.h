/* Serves askfirst's commands inside a run. They look and they ask; none of them can answer for the user. */
#pragma once

#include "broker/judge/access.h"
#include "broker/judge/asking.h"
#include "broker/vault/vault.h"
#include "undo/recorder.h"

typedef struct {
    const Access *access;
    const Asker *asker;
    Vault *vault;
    Recorder *recorder;
} Inside;

/* For the prctl of channel.h. */
Result handle_inside(const Inside *inside, Call *call);
