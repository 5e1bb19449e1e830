/*
 * Tells the user of something that cannot work inside a run, whatever is granted, at the moment that a program meets
 * it. Each notice has a row in docs/limits.md.
 */
#pragma once

#include "base/base.h"

/*
 * Says one line, which names the cause and the cure. A run says each format once, whatever its arguments are, so
 * `format` has to be a literal. The caller holds no lock.
 */
void notice_once(const char *format, ...) G_GNUC_PRINTF(1, 2);
