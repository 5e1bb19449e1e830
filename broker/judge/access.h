/*
 * Whether a call may do something to a resolved target. Each check returns 0, a negative errno, or CALL_DENIED or
 * CALL_QUESTION with the call's need set. None asks or logs a denial, so a handler can still answer for a call that
 * would fail anyway.
 */
#pragma once

#include "broker/call/resolve.h"

/* To read, write or execute the target as a file, or to create it. */
int access_file(Call *call, Kind kind, const Target *target);

int access_new_directory(Call *call, const Target *entry);

/* To move or link it, and with it all that lies below. */
int access_tree(Call *call, const Target *target);

/* To remove it, or change it in another way that cannot make it run code. Write guards do not apply. */
int access_harmless(Call *call, const Target *target);

/* To put a file of this type at the entry. A symlink where a rule's path leads would widen the next run. */
int access_place(Call *call, const Target *entry, mode_t type);

/* The policy's decision on a host, port, socket or device. */
Decision access_decide(Call *call, Kind kind, const char *target);

/* To use one of those. A prompt is for `unit`. */
int access_named(Call *call, Kind kind, const char *target, const char *unit);

/* To open a device node. */
int access_device(Call *call, const Target *target);

/* Refuses without a question. */
int access_deny(Call *call, Kind kind, const char *target, const char *by);
int access_deny_by(Call *call, Kind kind, const char *target, const Rule *rule);

/* For a refused call: the errno that the file's own permissions would give for `mode` (R_OK…), else the refusal. */
int access_unless_doomed(int refusal, int fd, int mode);
