/* Runs git on one repository, with none of the user's settings. */
#pragma once

#include "base/base.h"

#include <stdio.h>

typedef struct {
    const char *program;
    const char *git_dir;
} Git;

/* `arguments` ends with NULL. Returns git's output, or NULL. If `input` is given, it gets git's input. */
FILE *git_start(const Git *git, const char *const *arguments, FILE **input);

/* The next line without its newline, or NULL. */
char *git_read_line(FILE *stream);
