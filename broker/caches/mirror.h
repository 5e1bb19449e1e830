/*
 * Makes what a user's cache holds appear in the agent's: as symlinks, which a run can read through and not write, or as
 * copies. What the agent has put there itself stays.
 */
#pragma once

#include "policy/config/cache.h"

/*
 * Brings one share up to date. Unless it `is_readable`, its links are only removed. `top` is the folder of all the
 * agent's caches. Several threads and runs may do this at once. Returns 0, or the first negative errno.
 *
 * A run can rearrange the agent's folder meanwhile. So no symlink in it is followed, and the work is done on a thread
 * that can change nothing outside `top`.
 */
int mirror_update(const char *top, const Cache *cache, const Share *share, bool is_readable);
