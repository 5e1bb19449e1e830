/* Judges and asks about what pauses no call: a DNS query, or a UDP port that has turned out to be a server's. */
#pragma once

#include "broker/judge/asking.h"
#include "broker/judge/inquiry.h"

/* For the thread `tid`, by the rules and grants as they are now. It may wait for the daemon. */
bool unpaused_is_allowed(const Asker *asker, pid_t tid, Inquiry *inquiry);

/*
 * The same, but it asks where the judge says so, and logs a denial. It waits
 * for the user, and sets the fact `is_unattended` if there is none.
 */
bool unpaused_ask(const Asker *asker, pid_t tid, Inquiry *inquiry);
