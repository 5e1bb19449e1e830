/*
 * Tells the model what happened, in a line on the standard error of the command that it happened to. The agent's own
 * calls get none: its standard error is the user's screen.
 */
#pragma once

#include "broker/call/call.h"

/*
 * Whether the call's command has yet to hear of `topic`, which then counts as told. After a number of lines it is told
 * where to find the rest, and nothing is news any more. The caller holds no lock.
 */
bool telling_is_news(const Call *call, const char *topic);

/* `line` has to be safe to show. This never waits, so a command that does not read its errors may miss the line. */
void telling_say(const Call *call, const char *line);

/* The same, outside a call. `tid` is one of the command's threads. */
void telling_say_to(const Command *command, pid_t tid, const char *line);
