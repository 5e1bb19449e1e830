/* The file of git's credential helper "store": one URL with a login on each line. */
#pragma once

#include "secrets/mask/span.h"

void git_credentials_find_spans(Spans *spans);
