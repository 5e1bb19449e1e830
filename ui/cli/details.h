/* What `askfirst pending` tells a person below its table. */
#pragma once

#include "protocol/wording/prompt.h"

/* Prints all that a prompt would show of the request, uncut. */
void details_print(const Request *request, RequestStage stage);
