/* Finds entries in the log, a page at a time. */
#pragma once

#include "daemon/service.h"

bool search_on_list(const Message *message, GError **error);
