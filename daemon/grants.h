/* Stored grants. Every change raises the generation before it is acknowledged. */
#pragma once

#include "daemon/service.h"

/*
 * Stores the a{sv} grant in place of an equal one, and settles the requests that it covers. Returns its id. `asker` is
 * the run whose request it answers, or NULL.
 */
char *grants_add(Service *service, GVariant *fields, const Run *asker, const char *by, GError **error);

void grants_mark_used(Service *service, const char *id);

/* Drops what has expired, now and whenever the next grant does. */
void grants_expire(Service *service);

/* Drops the grants of runs that have ended. */
void grants_prune(Service *service);
void grants_end_run(const Run *run);

bool grants_on_list(const Message *message, GError **error);
bool grants_on_add(const Message *message, GError **error);
bool grants_on_revoke(const Message *message, GError **error);
bool grants_on_fetch(const Message *message, GError **error);
