/* What the calls that make a name have in common. */
#pragma once

#include "broker/call/resolve.h"

/* Whether an entry that is no directory may be made here. If so, undo is told. The caller holds the `paths` lock. */
int entry_may_create(Call *call, const Target *entry, mode_t type);

/* Takes the libc result of making the entry, and returns the call's. */
int entry_created(const Call *call, const Target *entry, int result);
