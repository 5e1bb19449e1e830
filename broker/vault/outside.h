/* Runs a program of the user's outside the run, in the root directory, and away from the run's terminal. */
#pragma once

#include "broker/vault/outside_environment.h"

#define OUTSIDE_EXTRA_FILE "/proc/self/fd/4"

typedef struct {
    const char *const *argv; /* The program is looked for among those that root has installed. */
    GStrv environment;       /* NULL for outside_environment() */
    const void *input;
    size_t input_size;
    int extra; /* a descriptor, which the program finds at OUTSIDE_EXTRA_FILE; or -1 */
} OutsideCommand;

/* Clearing it wipes the output. */
typedef struct {
    int status;
    char *output;
    char *errors;
} OutsideResult;

void outside_result_clear(OutsideResult *result);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(OutsideResult, outside_result_clear)

/* Waits for the program's end, for up to five minutes, since it may ask the user. False if it had no end of its own. */
bool outside_run(const OutsideCommand *command, OutsideResult *result, GError **error);

/* The path of such a program. */
char *outside_find(const char *name, GError **error);

/* A GSpawnChildSetupFunc. The child gets a session with no terminal, and the signals that the broker blocks. */
void outside_detach(gpointer unused);
