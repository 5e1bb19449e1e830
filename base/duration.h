/* Reads durations (90s, 30m, 1h30m, 7d, 2w) as a person writes them. */
#pragma once

#include "base/base.h"

/* The span is in microseconds, above zero, and small enough to add to the present time. */
bool duration_parse(const char *text, GTimeSpan *span, GError **error);
