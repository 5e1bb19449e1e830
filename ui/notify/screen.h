/*
 * When the prompts on screen last changed. A prompt that comes or goes can put another one's Allow under the pointer,
 * so a click that follows at once was not meant for what it hit.
 *
 * Each prompt is a process, and most notification servers tell it only about its own banner. So the time is kept in a
 * file that all of them share, in the state folder, which no run can reach.
 */
#pragma once

#include "base/base.h"

/* How long the screen must stay as it is before a click may allow. */
enum { SCREEN_STEADY_MS = 1000 };

/* Records that a prompt comes or goes now. Where the other prompts cannot be told, it logs why and returns false. */
bool screen_note_change(void);

/* Whether no prompt has come or gone for SCREEN_STEADY_MS. */
bool screen_is_steady(void);
