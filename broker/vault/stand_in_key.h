/* The user's random key from which stand-ins are derived, so that they stay the same and cannot be guessed. */
#pragma once

#include "base/base.h"

/* Makes it on first use. If it cannot be stored, this says so, and gives one that lasts as long as the process. */
GBytes *stand_in_key_load(void);
