/* Which of a run's two subjects made a request or a call: the "subject" of prompts and of the log. */
#pragma once

#include "base/base.h"

typedef enum {
    PARTY_UNSTATED, /* a broker of an earlier release does not say */
    PARTY_RUN,      /* The run's profile tells no commands apart, so all of it counts as the agent. */
    PARTY_AGENT,
    PARTY_COMMAND,
} Party;

/* "agent", "command" or NULL. */
const char *party_name(Party party);

/* To and from an a{sv}. */
void party_add_to_fields(Party party, GVariantBuilder *fields);
Party party_from_fields(GVariant *fields);
