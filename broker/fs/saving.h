/*
 * Tells undo's recorder what an allowed call is about to do. An Edit is declared after the call's targets, so that it
 * ends, and records the outcome, while their descriptors are still open.
 */
#pragma once

#include "broker/fs/files.h"

void saving_before(const Files *files, Edit *edit, const Judged *judged, Loss loss);

/* Before `from` is linked or renamed to `to`. What `to` replaces is the caller's to save, after this. */
void saving_before_move(const Files *files, Edit *edit, const Judged *from, const Judged *to);

/* After that has succeeded, and the edit has ended. What comes from where nothing is recorded is new to undo. */
void saving_after_move(const Files *files, const Judged *from, const Judged *to);
