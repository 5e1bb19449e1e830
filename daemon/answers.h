/* What ends a request: the user's answer, which becomes a grant, or any other grant that decides it. */
#pragma once

#include "daemon/request.h"

/* The request is gone afterwards, unless an allow could not be stored. */
bool answers_apply(WaitingRequest *request, const char *verdict, Scope scope, const char *target, const char *by,
                   GError **error);

/* Releases the calls that a new grant decides. */
void answers_settle(Service *service, const Grant *grant, const char *by);

bool answers_on_answer(const Message *message, GError **error);
