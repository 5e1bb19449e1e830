/* The shipped lists, for the unit tests and the fuzz targets. */
#pragma once

#include "policy/rules/policy.h"

/* A policy with the shipped guards and places, and no rule. It lasts as long as the program. */
Policy *shipped_policy(void);
