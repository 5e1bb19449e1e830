/*
 * git's link files: the .git file of a worktree or submodule, and a worktree's commondir. They are guarded, since one
 * can point at a configuration that the run wrote. git writes them in place, so it gets a pipe, and the broker copies
 * what comes out to the file once that has been judged.
 */
#pragma once

#include "broker/fs/files.h"

GitLinks *git_links_new(const char *agent, const Subject *subject);

/* Takes `file`, which is open for writing, and returns the descriptor that the caller gets instead. */
int git_links_hold_back(GitLinks *links, const char *path, int file);

bool git_links_are_pending(const GitLinks *links);

/* Writes the files whose pipes were closed. It comes before every call, so that git finds them written. */
void git_links_settle(GitLinks *links, const Policy *policy);
