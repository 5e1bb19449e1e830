/* Tells the undo recorder what an allowed call is about to do, in the project and in granted folders. */
#pragma once

#include "broker/call/resolve.h"
#include "undo/recorder.h"

void saving_before(Call *call, const Target *target, Loss loss);

/* Before `from` is linked or renamed to `to`. What `to` replaces is the caller's to save. */
void saving_before_move(Call *call, const Target *from, const Target *to);

/* Last before a rename, once all that is at either end was saved: the paths that a directory brings were free. */
void saving_before_arrival(Call *call, const Target *from, const Target *to);

/* Takes the result of a call that was to remove or replace `entry`, and returns it. */
int saving_after(const Call *call, const Target *entry, int result);
