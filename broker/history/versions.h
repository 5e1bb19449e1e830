/* Walks from the IDs on standard input to their ancestors, nearest first, and prints what each had at one path. */
#pragma once

#include "broker/history/git.h"

bool versions_print(const Git *git, const char *path, guint64 commit_limit);
