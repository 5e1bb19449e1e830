/* The settings of package managers and of gh. They lose their credentials, and keep all else. */
#pragma once

#include "secrets/mask/form.h"
#include "secrets/mask/span.h"

/* `companion` is as for hosts_find(), and may be NULL. */
void settings_find_spans(Spans *spans, SecretForm form, const char *companion);
