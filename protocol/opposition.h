/* Where a deny and an allow meet. This is pure. */
#pragma once

#include "protocol/grant.h"

/* Whether the deny takes away some of what the allow gives, going by their kinds and targets. */
bool opposition_exists(const Grant *deny, const Grant *allow);
