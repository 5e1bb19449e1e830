/* Reads past moments (2h, today, 2025-03-01) as a person writes them. */
#pragma once

#include "base/duration.h"

/*
 * A duration before `now`, "today", "yesterday", or a date with or without a time. Days and times are those of `now`'s
 * zone, unless the text has its own. The moment is in microseconds since the epoch.
 */
bool moment_parse(const char *text, GDateTime *now, gint64 *moment, GError **error);
