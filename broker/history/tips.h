/* The commits that count as the user's: those of local branches, their upstreams, each HEAD, the stash, and tags. */
#pragma once

#include "broker/history/git.h"

bool tips_print(const Git *git);
