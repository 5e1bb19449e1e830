/* Adds one line to a file of the user's, and takes it out again. All its other bytes, and a symlink to it, stay. */
#pragma once

#include "base/base.h"

/* `adds_break` says that the file's last line lacks a line break, and gets one. Return false to add nothing. */
typedef bool (*LineFunc)(bool adds_break, void *data, GError **error);

/* Unless the file has the line already, this calls `announce` and then adds it. `line` has no line break. */
bool line_append(const char *path, const char *line, LineFunc announce, void *data, GError **error);

/* `with_break` removes the break before it too, if the line is still the last. It is no failure if the line is gone. */
bool line_remove(const char *path, const char *line, bool with_break, GError **error);
