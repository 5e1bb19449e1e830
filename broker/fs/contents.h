/* Moving a directory moves the guarded names in it, and may make guarded names of others. */
#pragma once

#include "broker/call/resolve.h"

/* Checks all below `source`, an entry, as if each were moved from `from` to `to`. Returns as access.h does. */
int contents_may_move(Call *call, const Target *source, const char *from, const char *to);
