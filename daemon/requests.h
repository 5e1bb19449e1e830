/* Takes in what the brokers ask: equal requests are merged, and a run that asks too much is refused. */
#pragma once

#include "daemon/service.h"

/* Those of every run, in a new array of WaitingRequest. */
GPtrArray *requests_all(const Service *service);

void requests_end_run(Run *run);

bool requests_on_ask(const Message *message, GError **error);
bool requests_on_withdraw(const Message *message, GError **error);
bool requests_on_list(const Message *message, GError **error);
