/* Device targets: a group as a person thinks of it ("gpu"), or else "char:MAJOR:MINOR" or "block:MAJOR:MINOR". */
#pragma once

#include "base/base.h"

#include <sys/types.h>

/* `drivers` is the text of /proc/devices: some drivers get their major number at boot. */
char *device_target_among(bool is_block, dev_t number, const char *drivers);
char *device_target(bool is_block, dev_t number);

/* Takes a stored form, or the path of a node. Relative paths start at `base`. */
char *device_parse(const char *text, const char *base, GError **error);

/* Whether the driver ties an open file to the process that opened it, so that the broker cannot open it for a run. */
bool device_serves_only_its_opener(const char *node);
