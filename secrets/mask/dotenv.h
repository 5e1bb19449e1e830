/* Dotenv files, as python-dotenv, Node and the shell read them. A value is hidden unless it is plainly harmless. */
#pragma once

#include "secrets/mask/span.h"

/* `example` is the text of the .env.example beside the file, or NULL. */
void dotenv_find_spans(Spans *spans, const char *example);
