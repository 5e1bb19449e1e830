/* Requests that wait for the user: merging, showing, answering and timing out. */
#pragma once

#include "daemon/service/service.h"
#include "policy/grant.h"

/* Releases the calls that a new grant decides. */
void requests_settle(Service *service, const Grant *grant, const char *by);
void requests_end_run(Run *run);

bool requests_on_ask(const Message *message, GError **error);
bool requests_on_withdraw(const Message *message, GError **error);
bool requests_on_list(const Message *message, GError **error);
bool requests_on_answer(const Message *message, GError **error);
