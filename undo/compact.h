/* Takes the names that a run made and deleted again between two checkpoints out of its journal. */
#pragma once

#include "undo/journal.h"

/* No call may be under way. Returns 0 or a negative errno; after a failure the journal is as it was. */
int journal_compact(Journal *journal);
