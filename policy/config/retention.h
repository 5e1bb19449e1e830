/* How much of the log is kept: the defaults, or what log.conf in the configuration folder says. */
#pragma once

#include "base/base.h"

typedef struct {
    gint64 days;
    gint64 entries;
} Retention;

bool retention_read(Retention *retention, GError **error);
