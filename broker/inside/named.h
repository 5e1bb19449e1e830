/* A question to the judge about a kind and a target that somebody has named, where no call uses them. */
#pragma once

#include "broker/judge/inquiry.h"

typedef struct {
    Inquiry inquiry;
    Address address;
    Aliases aliases;
} NamedInquiry;

/*
 * For a target in its stored form that is no path. Whatever it names is taken to be there, and not to be the run's own.
 * The inquiry borrows the target, and must stay where it is. For a secret, the caller has to set the home.
 */
void named_inquiry_init(NamedInquiry *named, Kind kind, const char *target);
