/*
 * Keeps two notices on each desktop in line with the requests. One counts those that wait, while any of them is out of
 * sight. The other tells of those that have timed out. One that the user has closed comes back only for a new request.
 */
#pragma once

#include "daemon/requests/missed.h"

typedef struct Reminders Reminders;

/* `queues` is the array of every RequestQueue. Both arguments must outlast the result. */
Reminders *reminders_new(const GPtrArray *queues, Missed *missed);

/* Looks at the requests shortly, once for all the changes that come until then. */
void reminders_schedule(Reminders *reminders);
