/* The way back: a run has edited a masked view, and the result is to take the real file's place. */
#pragma once

#include "secrets/mask/view.h"

/* Whether a text is one that was ever given out as a stand-in. */
typedef bool (*IsStandInFunc)(const char *text, void *data);

/*
 * `written`, with the real text for each stand-in and placeholder of `olds`: the Views of what the file has held,
 * latest first. Returns NULL if that would still lose something that they hide while it brings in a stand-in from
 * elsewhere: from another file, a variable or another agent's view, or for a value that has changed since. `written`
 * has at most VIEW_MAX_SIZE bytes.
 */
GBytes *unmask(const GPtrArray *olds, GBytes *written, IsStandInFunc is_stand_in, void *data);
