/* What kind of program a file is, and a memfd that starts it where the floor does not let the kernel do so. */
#pragma once

#include "base/base.h"

#include <limits.h>

typedef enum { PROGRAM_OTHER, PROGRAM_SCRIPT, PROGRAM_DYNAMIC, PROGRAM_STATIC, PROGRAM_32_BIT } ProgramType;

typedef struct {
    ProgramType type;
    char interpreter[PATH_MAX]; /* of a script, or a dynamic program's loader */
    const char *argument;       /* from a script's first line; NULL, or within `interpreter` */
} Program;

/* A file that cannot be read, or is neither a script nor an ELF program, is PROGRAM_OTHER. */
void program_inspect(int fd, Program *program);

/* How many memfds a process executes on its way to a program that starts from an image. */
int program_count_images(const Program *program);

/* A sealed memfd of askfirst-command, or a negative errno. */
int program_command_launcher(void);

/* `name` is what the interpreter or loader is to open. Returns a sealed memfd, or a negative errno. */
int program_image(int fd, const Program *program, const char *name);
