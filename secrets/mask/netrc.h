/* ~/.netrc, as curl and Python read it. */
#pragma once

#include "secrets/mask/span.h"

void netrc_find_spans(Spans *spans);
