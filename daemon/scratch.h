/* Remembers which names in /tmp and the like an agent made in a project, from one run to the next. */
#pragma once

#include "daemon/service.h"

void scratch_prune(Service *service);

bool scratch_on_claim(const Message *message, GError **error);
bool scratch_on_owns(const Message *message, GError **error);
