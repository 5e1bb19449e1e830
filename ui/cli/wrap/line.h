/* Adds one line to a file of the user's, and takes it out again. All its other bytes, and a symlink to it, stay. */
#pragma once

#include "base/base.h"

typedef enum {
    LINE_WAS_THERE,
    LINE_ADDED,
    LINE_ADDED_AFTER_BREAK, /* the file's last line had no line break, and has one now */
} LineAdded;

/* `line` has no line break. */
bool line_append(const char *path, const char *line, LineAdded *added, GError **error);

/* `with_break` removes the break before it too, if the line is still the last. It is no failure if the line is gone. */
bool line_remove(const char *path, const char *line, bool with_break, GError **error);
