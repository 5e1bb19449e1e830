/* Turns the user's answer to a request into a grant. */
#pragma once

#include "protocol/answer.h"
#include "protocol/grant.h"
#include "protocol/request.h"
#include "protocol/run_info.h"

/* What the answer is for: the request's target, or another that the user chose and that decides the same call. */
char *answer_choose_target(const Answer *answer, const Request *request, GError **error);

/* Fills in a grant for that target, less its ID. Its strings belong to `run`, `request` and `target`. */
bool answer_make_grant(const Answer *answer, const RunInfo *run, const Request *request, const char *target,
                       Grant *grant, GError **error);

/* A URL is never granted. Nor is "once" for a change that was shown: that answers for its content alone. */
bool answer_needs_grant(const Answer *answer, const Request *request);
