/* The database's tables, as the steps that lead to them from an empty file. */
#pragma once

#include "base/base.h"

/* The version that this release writes. An empty database has version 0. */
size_t schema_version(void);

/* The SQL that takes a database from `version`, which is below schema_version(), to the next. */
const char *schema_migration(size_t version);
