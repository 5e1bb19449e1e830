/* Moving a directory moves the guarded names in it, and may make guarded names of others. */
#pragma once

#include "broker/fs/files.h"

/* Judges all that lies below the entry `directory` as if each were moved from below `from` to below `to`. */
Result carried_check(const Files *files, Call *call, const Judged *directory, const char *from, const char *to);
