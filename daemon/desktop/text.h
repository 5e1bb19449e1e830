/* The text of a request's notification. Servers cut off the end of both parts, so what matters most comes first. */
#pragma once

#include <glib.h>

/* Both take a request as ListPending gives it, and return plain text. */
char *text_summary(GVariant *request);
char *text_body(GVariant *request);

/* The label of the button that remembers an allow, or "". */
const char *text_remember(GVariant *request);
