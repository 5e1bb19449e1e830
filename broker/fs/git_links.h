/*
 * git's pointer files: the .git file of a worktree or submodule, and a worktree's commondir. They are guarded, since
 * one can point at a configuration that the run wrote. git writes them in place, so it gets a pipe, and the broker
 * copies what comes out to the file once it has checked where that leads.
 */
#pragma once

#include "broker/call/resolve.h"

typedef struct Pointers Pointers;

Pointers *pointers_new(void);

/* Whether an open that would ask is git's, for writing such a file. */
bool pointers_expects(Call *call, const Target *target, int flags);

/* Takes the real file, and returns the descriptor that the caller gets instead. */
int pointers_stand_in(Call *call, const Target *target, int file);

/* Writes the files whose pipes were closed. It comes before every call, so that git finds them written. */
void pointers_settle(Broker *broker);
