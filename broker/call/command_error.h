/*
 * Writes to the standard error that a command was started with. The broker keeps no copy of that, since the agent waits
 * for its end; it borrows one each time, from a process of the command that still has it.
 */
#pragma once

#include "broker/call/commands.h"

/*
 * `tid` is a thread of the command to look at first, or 0. This never blocks, and so gives false if the pipe is full.
 * It also gives false if the command has closed that file, and if the agent itself writes its output or errors there.
 */
bool command_write_error(const Command *command, pid_t tid, const char *text);
