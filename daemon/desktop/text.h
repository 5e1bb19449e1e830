/* The text of a request's notification. Servers cut off the end of both parts, so what matters most comes first. */
#pragma once

#include "protocol/request.h"

/* Both return plain text. */
char *text_summary(const Request *request);
char *text_body(const Request *request);

/* Names the command that gives the quick answer. */
char *text_command(const Request *request);

/* The label of the quick answer's button, which says how long it lasts. No other button's is longer. */
const char *text_allow_label(const Request *request);

/* The label of the button that remembers an allow, or "" where an allow cannot be remembered. */
const char *text_remember_label(const Request *request);

/* The label of the action that opens the dialog. */
const char *text_dialog_label(const Request *request);
