/* Tells undo's recorder what an allowed call is about to do. */
#pragma once

#include "broker/fs/files.h"

void saving_before(const Files *files, const Judged *judged, Loss loss);

/* Before `from` is linked or renamed to `to`. What `to` replaces is the caller's to save. */
void saving_before_move(const Files *files, const Judged *from, const Judged *to);

/* Last before a rename, once all that is at either end was saved: the paths that a directory brings were free. */
void saving_before_arrival(const Files *files, const Judged *from, const Judged *to);

/* After a call that was to remove or replace `entry` has failed. */
void saving_cancel(const Files *files, const Judged *entry);
