/* Reads the undo data of release 0.1.0, which has each path as it was before the run, and as it was after. */
#pragma once

#include "undo/record.h"
#include "undo/store.h"

#define FORMAT_1_BEFORE "before"
#define FORMAT_1_AFTER "after"

/* Calls `func` with the records that today's journal would hold. */
bool format_1_read(const SavedRun *run, RecordFunc func, void *data, GError **error);

/* When the run last touched a new path, or was seen to end, in nanoseconds since the epoch. */
gint64 format_1_last_write(const SavedRun *run);

/* Says that the run was live until now, so that all which has changed since its last record counts as its work. */
void format_1_note_end(const SavedRun *run);
