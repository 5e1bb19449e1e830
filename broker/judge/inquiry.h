/* Puts a case to the judge, and finds out the costly facts only as it asks for them. */
#pragma once

#include "broker/call/call.h"

/* Sets one fact. Where it cannot be found out, it sets the value that allows least. */
typedef void (*FindFact)(Fact fact, Facts *facts, void *data);

typedef struct {
    Capability capability;
    Facts facts;
    FindFact find; /* may be NULL where the judge needs no more */
    void *data;
} Inquiry;

Outcome inquiry_judge(Inquiry *inquiry, const Subject *subject, const Policy *policy);

/* What was judged, under the name by which it was: a host's alias, a device's target, or else the capability's own. */
char *inquiry_target(const Inquiry *inquiry, const Outcome *outcome);

/* For an outcome that is no allow. */
Refusal inquiry_refusal(const Inquiry *inquiry, const Outcome *outcome);

/* For a refusal that says to ask: what an allow would cover. */
char *refusal_unit(const Refusal *refusal, const Subject *subject, const Policy *policy);
