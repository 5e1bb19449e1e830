/* The one check that stands for every write to standard output. */
#pragma once

#include "base/base.h"

/* Fails if anything printed so far was lost. If the reader has left, as `head` does, the process ends quietly. */
bool output_flush(GError **error);
