/* Notes on [deny] and [ask] rules that are well formed and apply, but may cover less than their author thinks. */
#pragma once

#include "policy/config/written_rule.h"

/* Adds at most one text to `notes` for each of the WrittenRules. Relative paths start at `base`. */
void rule_notes_add(const GPtrArray *rules, const char *base, GPtrArray *notes);
