/* Times as people say them. All are microseconds. */
#pragma once

#include <glib.h>

/* "5 minutes" */
char *times_span(GTimeSpan span);

/* "just now", "5 minutes ago" */
char *times_ago(gint64 time);

/* "Today", "Yesterday", "3 March 2026" */
char *times_day(gint64 time);

/* "14:05" */
char *times_clock(gint64 time);
