/* Runs the user's ssh and gpg programs outside the run, away from its terminal. */
#pragma once

#include "secrets/ssh/wire.h"

#define OUTSIDE_EXTRA_FILE "/proc/self/fd/4"

typedef struct {
    const char *const *argv; /* The program is looked for among those that root has installed. */
    GStrv environment;
    SshBytes input;
    int extra; /* a descriptor, which the program finds at OUTSIDE_EXTRA_FILE; or -1 */
} OutsideCommand;

typedef struct {
    int status;
    char *output;
    char *errors;
} OutsideResult;

void outside_result_clear(OutsideResult *result);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(OutsideResult, outside_result_clear)

/* Waits for the program's end, for which it may in turn wait for the user. False if it could not be run. */
bool outside_run(const OutsideCommand *command, OutsideResult *result, GError **error);

/* The path of such a program. */
char *outside_find(const char *name, GError **error);

/* A GSpawnChildSetupFunc. The child gets a session with no terminal, and the signals that the broker blocks. */
void outside_detach(gpointer unused);
