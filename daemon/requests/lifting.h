/*
 * Takes back the user's Deny answers when they allow the same thing later. A deny outweighs any allow, so the run would
 * otherwise stay refused.
 */
#pragma once

#include "daemon/grants/grants.h"
#include "daemon/requests/missed.h"

typedef struct {
    Store *store;
    Grants *grants;
    Missed *missed;
} Lifter;

/* Revokes the denies that hold for this run alone and stand in the way of `allow`. What else they denied asks again. */
bool lift_denies_of_run(const Lifter *lifter, const RunInfo *run, const Grant *allow, Decider by, GError **error);

/*
 * Fails if a lasting deny covers the request's call and is to stay: one that is not the answer to this request, or one
 * that reaches further than `allow`.
 */
bool lift_check_miss(const Lifter *lifter, const Miss *miss, const Grant *allow, GError **error);

/* Revokes what the answer to this request has stored, once lift_check_miss() has passed. */
bool lift_denies_of_miss(const Lifter *lifter, const Miss *miss, Decider by, GError **error);
