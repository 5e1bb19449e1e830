/* Writes the record of runs, requests and decisions. */
#pragma once

#include "daemon/service.h"

/*
 * Adds an entry, less any secrets. Its other columns come from the a{sv} `fields` (NULL, or consumed if floating) and
 * from `run`, which may be NULL. So may `by`, which names who decided.
 */
void audit_add(Service *service, const char *event, const Run *run, const char *by, GVariant *fields);

/* `text` without what looks like a secret, and without the secret values in the run's environment. */
char *audit_scrub(const Run *run, const char *text);

/* The surface that a caller names as "by" in the a{sv} `options`. */
const char *audit_surface(GVariant *options, GError **error);

bool audit_on_record(const Message *message, GError **error);
