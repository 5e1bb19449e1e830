/* Turns a paused call into an exec of a descriptor, by a brief ptrace attach that changes only registers. */
#pragma once

#include "broker/call/call.h"

/* `empty`, `argv` and `envp` are addresses in the caller; the first is that of a NUL. */
Result restart_as_exec(Call *call, int image, guint64 empty, guint64 argv, guint64 envp);
