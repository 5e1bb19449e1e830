/* What a masked dotenv file may show. Each test passes only what is plainly no secret. */
#pragma once

#include "secrets/mask/span.h"

/* Whether nothing in a variable's name says that this value of it is a secret. */
bool harmless_name(const char *name, const char *value);

/* Whether bundlers put a variable of this name into the pages that they build. */
bool harmless_is_public(const char *name);

/* A small number, a boolean, a short word, a path, a time zone, a mail address, or one or more hosts. */
bool harmless_value(const char *value);

/* One name in a path. */
bool harmless_segment(Range segment);

/* A comment that is only prose, and does not speak of a secret. */
bool harmless_comment(Range comment);

/* Whether a text has a long run of letters and digits, as tokens do. */
bool harmless_has_token(Range text);
