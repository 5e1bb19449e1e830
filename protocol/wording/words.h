/* The one place that words a request, for every surface. All results are safe to show: see words_visible(). */
#pragma once

#include "policy/rules/judge.h"

/* Making text safe to show (visible.c) */

/* Valid UTF-8 in which control characters, direction marks and stray bytes are spelled out, not obeyed. */
char *words_visible(const char *text);

/* A target or path in full: visible, with "~" for home, and with "␣" for blanks that could be overlooked. */
char *words_whole(const char *target);

/* The same, cut in the middle to `most` characters and an ellipsis. */
char *words_brief(const char *target, int most);

/* The same, cut to what a prompt has room for. */
char *words_target(const char *target);

/* A command, a reason or a note: visible, and cut in the middle to `most` characters and an ellipsis. */
char *words_quoted(const char *text, int most);

/* The lines of a text, each made visible, with spaces for tabs. */
GStrv words_lines(const char *text);

/* `text` as one shell word. */
char *words_shell(const char *text);

/* Describing a request (describe.c) */

enum { WORDS_TITLE_LENGTH = 56 }; /* about what a GNOME notification shows of its summary */

/* The kind that a record from the daemon names. Unlike kind_parse(), this knows "url". */
Kind words_kind(const char *name);

/* "read the folder ~/Documents" */
char *words_action(Kind kind, const char *target);

/* "claude wants to read the folder ~/Documents" */
char *words_summary(const char *agent, Kind kind, const char *target);

/*
 * The summary, if that fits on a line. Else it is "claude wants to read a folder", `*is_complete` is false, and the
 * caller shows the subject below it.
 */
char *words_title(const char *agent, Kind kind, const char *target, bool *is_complete);

/* What the user has to see of a target: a URL's host, or else all of it. This alone is not yet safe to show. */
char *words_subject(Kind kind, const char *target);

/* How much one of choices_list() covers: "Folder", "One port". */
const char *words_extent(Kind kind, const char *target);

/* The command that grants a capability. `project` may be NULL. */
char *words_grant_command(const char *agent, const char *project, Kind kind, const char *target);

/* Warning about a request (warning.c) */

/* What a person should know before allowing this, or NULL. `ask` is the rule that asks for it, if that is known. */
const char *words_warning(const Policy *policy, Kind kind, const char *target, const Rule *ask);

/* What follows "this has no effect", where no grant could change the outcome; or NULL if one could. */
char *words_obstacle(const Outcome *outcome);

#define WORDS_PROXY "This is your proxy: allowing it allows every host that the proxy reaches."

/* In a prompt, in place of the command, where a run that has commands asks as the agent. */
#define WORDS_NO_COMMAND "none; the agent itself asks"

/* Explaining a verdict (verdict.c) */

/* Why the judge said so of `target`. `unit` is what a prompt would be for, or NULL. This is not yet safe to show. */
char *words_verdict(const Outcome *outcome, const char *target, const char *unit);

/* Saying a line (say.c) */

/* Prints "askfirst: MESSAGE" as one visible line on standard error. */
void words_say(const char *format, ...) G_GNUC_PRINTF(1, 2);
