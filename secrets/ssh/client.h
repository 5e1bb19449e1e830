/*
 * How askfirst's helpers inside a run talk to the broker: through extensions of the agent's protocol, on its socket.
 * The broker trusts nothing that they say. A request starts with AGENT_EXTENSION and its name.
 */
#pragma once

#include "secrets/ssh/message.h"

/* The broker's agent. SSH_AUTH_SOCK names it too, unless the run has started an agent of its own. */
#define AGENT_VARIABLE "ASKFIRST_AGENT"

/* The home folder of the gpg that the broker runs. */
#define GPG_HOME_VARIABLE "ASKFIRST_GNUPGHOME"

GByteArray *agent_extension_new(const char *name);

/*
 * Sends the request. The reply to each is AGENT_SUCCESS, a byte with an exit status, and the strings for standard
 * output and standard error. This prints those and returns the status, or -1 once it has said what went wrong.
 */
int agent_extension_call(const GByteArray *request);
