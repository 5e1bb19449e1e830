/* Runs a program for the broker, and collects what it prints. */
#pragma once

#include "base/base.h"

/* The program of this name on PATH that root owns, or NULL. Any other may be one that a run has written. */
char *tool_find(const char *name);

/*
 * `fds` become the program's descriptors 3 and up. `input` is its standard input, or -1. Returns what it has printed
 * when it ends, or when a few seconds or a few megabytes have passed; or NULL if it cannot be started.
 */
char *tool_run(const char *const *argv, int input, const int *fds, size_t fd_count);

/* A memfd that holds these bytes, at its start; or -1. */
int tool_input(const void *bytes, size_t size);
