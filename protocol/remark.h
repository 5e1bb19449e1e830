/* Free text that goes with a request or an answer: the run's reason, or the user's note. */
#pragma once

#include "base/base.h"

enum { REMARK_LENGTH = 300 }; /* characters */

/* A copy in UTF-8, with no blanks around it, that is cut to that length and an ellipsis. NULL if nothing is left. */
char *remark_new(const char *text);
