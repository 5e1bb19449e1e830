/*
 * Marks the user's terminal while a request waits, with a bell and a title. Neither moves the cursor or changes the
 * screen, so a full-screen program is not disturbed. All of this happens on the main loop.
 */
#pragma once

#include "broker/client/daemon_link.h"

/* What sets the mark, and what takes it back. A terminal that has no title gets only the bell. */
char *mark_text(const char *agent);
const char *mark_undo_text(void);

/* Keeps the mark for a run that has no relay, and so shares the terminal. It lasts as long as the process. */
typedef struct Mark Mark;
Mark *mark_start(DaemonLink *link, const char *agent);

/* Takes the mark back, if it is set, before the process ends. */
void mark_stop(Mark *mark);
