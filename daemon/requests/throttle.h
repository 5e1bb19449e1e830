/*
 * Remembers the requests of one run that got no answer, so that the run can flood neither the screen nor the log. That
 * is no grant: it only keeps questions away for a while. This is pure, and every `now` is a monotonic time.
 */
#pragma once

#include "protocol/answer.h"
#include "protocol/request.h"

enum { MAX_UNANSWERED = 256 }; /* in a minute */

typedef struct Throttle Throttle;

Throttle *throttle_new(void);
void throttle_free(Throttle *throttle);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Throttle, throttle_free)

/* Counts a request that ended with `result`. Unless it was withdrawn, the same question gets that result for a minute.
 */
void throttle_note(Throttle *throttle, const Request *request, AskResult result, gint64 now);

/* Whether that minute still runs for this question; and if so, its result. */
bool throttle_find(const Throttle *throttle, const Request *request, gint64 now, AskResult *result);

/* Whether so many have been counted in the current minute that the run may ask nothing more in it. */
bool throttle_is_exhausted(const Throttle *throttle, gint64 now);
