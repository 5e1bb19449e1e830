/* Reading a command's arguments, and ending it with one line and the right exit status. */
#pragma once

#include "base/base.h"

#include <stdlib.h>

enum { EXIT_USAGE = 2 };

typedef struct {
    const char *operands; /* "AGENT KIND TARGET"; an optional one is in brackets; NULL: none */
    const char *summary;
    const GOptionEntry *options; /* may be NULL */
} Usage;

/* Versions of clang-format disagree on these. */
/* clang-format off */

/* Options that take a value leave its bytes as they are, whatever the locale. */
#define OPTION_VALUE(name, variable, placeholder, help) \
    {name, 0, 0, G_OPTION_ARG_FILENAME, variable, help, placeholder}
#define OPTION_LIST(name, variable, placeholder, help) \
    {name, 0, 0, G_OPTION_ARG_FILENAME_ARRAY, variable, help, placeholder}
#define OPTION_FLAG(name, variable, help) \
    {name, 0, 0, G_OPTION_ARG_NONE, variable, help, NULL}
#define OPTION_JSON(variable) OPTION_FLAG("json", variable, "Print one JSON object a line")

/* clang-format on */

/* Comes before the others, and names the command in their help and messages. */
void usage_prepare(const char *command);

/* Sets the options' variables and returns the operands, or NULL. On --help it prints the help and exits. */
GStrv usage_parse(const Usage *usage, int argc, char **argv, GError **error);

/* Each prints the error and returns the exit status. */
int report_usage(const GError *error);
int report_failure(const GError *error);
