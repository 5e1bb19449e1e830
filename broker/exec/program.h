/* What kind of program a file is, and a memfd that starts it where the floor does not let the kernel do so. */
#pragma once

#include "base/base.h"

#include <limits.h>

typedef struct {
    enum { PROGRAM_OTHER, PROGRAM_SCRIPT, PROGRAM_DYNAMIC, PROGRAM_STATIC } type;
    char interpreter[PATH_MAX]; /* of a script, or a dynamic program's loader */
    const char *argument;       /* from a script's first line; NULL, or within `interpreter` */
} Program;

void program_inspect(int fd, Program *program);

/* `name` is what the interpreter or loader is to open. Returns a sealed memfd, or a negative errno. */
int program_image(int fd, const Program *program, const char *name);
