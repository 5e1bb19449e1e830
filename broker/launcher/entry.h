/* What askfirst-command and the broker agree on. */
#pragma once

/*
 * landlock_restrict_self(ENTRY_REQUEST) pauses. The broker makes the caller a command, and returns a file with an
 * Entry, the program's path, and the command's variables. Each of those strings ends in NUL.
 */
enum { ENTRY_REQUEST = -1 };

enum { ENTRY_MAX_CLOSED = 64 };

typedef struct {
    int ruleset;
    int program; /* for a program that has no path; else -1 */
    int variable_count;
    int closed_count;
    int closed[ENTRY_MAX_CLOSED]; /* descriptors that the command must not inherit */
} Entry;
