/* Reads durations (90s, 30m, 1h30m, 7d, 2w) and past moments (2h, today, 2025-03-01) as a person writes them. */
#pragma once

#include "base/base.h"

/* The span is in microseconds, above zero, and small enough to add to the present time. */
bool duration_parse(const char *text, GTimeSpan *span, GError **error);

/*
 * A duration before `now`, "today", "yesterday", or a date with or without a time. Days and times are those of `now`'s
 * zone, unless the text has its own. The moment is in microseconds since the epoch.
 */
bool moment_parse(const char *text, GDateTime *now, gint64 *moment, GError **error);
