/* From inside a run: the way to its broker. See broker/inside/channel.h. */
#pragma once

#include "base/base.h"

/* The kernel is asked, and not the environment, which a run can change. */
bool own_broker_exists(void);

/* Returns the reply, an aa{sv}. `operands` ends with NULL. */
GVariant *own_broker_call(const char *method, const char *const *operands, GError **error);
