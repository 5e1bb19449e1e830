/*
 * Chooses what the quick answer to a request covers. That is the file that the call named, unless the program is
 * working through a folder, where each file would get a prompt of its own. There is one memory for the broker's
 * process.
 */
#pragma once

#include "broker/call/call.h"
#include "protocol/request.h"

/* A path below the request's target, or NULL for the target itself. */
char *narrowing_choose(const Call *call, const Request *request);
