/*
 * A notification that tells of requests and cannot answer any: a click on it only opens the window. It is a process of
 * its own, for the reasons that a popup is.
 */
#pragma once

#include "protocol/run_info.h"

typedef struct Notice Notice;

/* Called from the main loop when the user has closed the notice, or it could not be shown. It is gone by then. */
typedef void (*NoticeEndFunc)(void *data);

/* Prepares a notice on the run's desktop, which appears with its first text. NULL if that fails. */
Notice *notice_open(const RunInfo *run, NoticeEndFunc on_end, void *data);

/* Takes the summary and the lines of the body, as visible plain text. */
void notice_set_text(Notice *notice, GStrv lines);

/* Takes the notice off the screen. `on_end` is not called. */
void notice_close(Notice *notice);
