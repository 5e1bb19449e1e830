/* The record of runs, requests and decisions. */
#pragma once

#include "daemon/service/service.h"

/*
 * Adds an entry. Its other columns come from the a{sv} `fields` (NULL, or consumed if floating) and from `run`, which
 * may be NULL. So may `by`, which names who decided.
 */
void audit_add(Service *service, const char *event, const Run *run, const char *by, GVariant *fields);

bool audit_on_record(const Message *message, GError **error);
bool audit_on_list(const Message *message, GError **error);
