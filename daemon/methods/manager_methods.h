/* The methods of the D-Bus interface. */
#pragma once

#include "daemon/methods/service.h"

/* Answers `reply`, now or later; or fails with an error that the caller sends. `arguments` are as the XML has them. */
bool manager_methods_call(Service *service, const char *name, GVariant *arguments, Reply reply, GError **error);
