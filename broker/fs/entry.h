/* What the calls that make a name have in common. */
#pragma once

#include "broker/fs/files.h"

/* 0 if something that is no directory could be made at the entry, or else the kernel's errno. */
int entry_check_free(const Target *entry);

/* Checks and judges an entry for a new file of this type, and tells undo. */
Result entry_prepare(const Files *files, Call *call, Target *entry, mode_t type, Judged *judged, Edit *edit);

/* Notes that the call has made the entry. */
void entry_note_made(const Files *files, const Judged *entry);

/* Takes the libc result of making the entry, and returns the call's. */
Result entry_finish(const Files *files, const Judged *entry, int made);
