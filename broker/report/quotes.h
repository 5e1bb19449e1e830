/* What prompts and the log say of who acts, and the run's own text in them, without secrets. */
#pragma once

#include "broker/call/commands.h"
#include "protocol/party.h"

Party quote_party(const Actor *actor);

/* What the agent ran. NULL for the agent itself, and for a command that is unknown. The caller holds no lock. */
char *quote_command(const Actor *actor);

/* A command line. */
char *quote_arguments(char *const *argv);

/* The same outside the broker, which has to be given the secret values of the run. */
char *quote_arguments_without(char *const *argv, GStrv secrets);

/* Any other text of the run's. */
char *quote_text(const char *text);
