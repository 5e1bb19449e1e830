/* The methods that brokers call. */
#pragma once

#include "daemon/methods/service.h"

/*
 * Answers `reply`, now or later; or fails with an error that the caller sends. `*run` is the connection's run, which
 * Register sets and every other method needs.
 */
bool broker_methods_call(Service *service, Run **run, const Frame *frame, Reply reply, GError **error);
