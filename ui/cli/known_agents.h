/* Catches a typing error in an agent's name, which no command can refuse, since any name can be an agent's. */
#pragma once

/* Says so if the agent has no profile, is not on PATH, and has never run. `holder` may be AGENT/SERVER. */
void known_agents_hint(const char *holder);
