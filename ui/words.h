/* The one place that words a request, for every surface. All results are safe to show: see words_visible(). */
#pragma once

#include "policy/capability.h"

/* Valid UTF-8 in which control characters, direction marks and stray bytes are spelled out, not obeyed. */
char *words_visible(const char *text);

/* A target or path for a prompt: visible, with "~" for home, and cut in the middle if it is very long. */
char *words_target(const char *target);

/* `text` as one shell word. */
char *words_shell(const char *text);

/* "read the folder ~/Documents" */
char *words_action(Kind kind, const char *target);

/* "claude wants to read the folder ~/Documents" */
char *words_summary(const char *agent, Kind kind, const char *target);

/* The command that grants a capability. `project` may be NULL. */
char *words_grant_command(const char *agent, const char *project, Kind kind, const char *target);

/* Prints "askfirst: MESSAGE" as one visible line on standard error. */
void words_say(const char *format, ...) G_GNUC_PRINTF(1, 2);

#define WORDS_SECRET "This may hold passwords or keys."
#define WORDS_FULL_CONTROL "This amounts to full control of your account: what is written there will run unconfined."
#define WORDS_PROXY "This is your proxy: allowing it allows every host that the proxy reaches."
