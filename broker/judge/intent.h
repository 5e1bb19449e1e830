/*
 * Reads from a command line what a call leads up to: rm lists a folder before it deletes it, and an upload begins as
 * any connection does. A command line is the run's own word. So it only makes a prompt sound graver, and allows
 * nothing.
 */
#pragma once

#include "protocol/deed.h"

#include <sys/types.h>

/* The deed that reading `path`, or connecting, is the first step of; or DEED_UNSTATED. */
Deed intent_of_thread(pid_t tid, Kind kind, const char *path);

/* The thread's arguments that are no options, each as the absolute path that it would be. */
GStrv intent_named_paths(pid_t tid);
