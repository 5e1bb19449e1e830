/* What wrap has made or added outside its own folder. It is written down, so that unwrap can take back exactly that. */
#pragma once

#include "base/base.h"

typedef struct Traces Traces;

/* Waits until no other wrap or unwrap is at work, and keeps them out until the result is freed. */
Traces *traces_open(GError **error);
void traces_free(Traces *traces);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Traces, traces_free)

/* Makes the wrappers' folder. This comes before any line is added, since the record lies there. */
bool traces_make_own_folder(Traces *traces, GError **error);

/* Puts `line` at the end of a file that does not have it yet. A missing file is made, with its folders. */
bool traces_add_line(Traces *traces, const char *path, const char *line, GError **error);

/* Takes everything back, and removes the wrappers' folder. It says what it has to leave, and then returns false. */
bool traces_remove_all(Traces *traces);
