/* Reads the INI files that hold rules, however an editor saved them. What the keys mean is the caller's business. */
#pragma once

#include "base/base.h"

typedef struct {
    const char *section; /* lower case */
    const char *key;     /* lower case */
    const char *value;   /* without its quotes, or the comment after it */
    const char *origin;  /* "FILE:LINE" */
    bool is_quoted;

    /* Where a comment follows a value that has no quotes, both of them as written; else NULL. */
    const char *value_with_comment;
} RuleLine;

typedef bool (*RuleLineFunc)(const RuleLine *line, void *data, GError **error);

/* The text of a regular file within the size limit. */
char *rulefile_read(const char *path, GError **error);

/* Calls `func` for each key in `text`. Every error, the callback's included, starts with "FILE:LINE: ". */
bool rulefile_parse(const char *path, const char *text, RuleLineFunc func, void *data, GError **error);

bool rulefile_read_boolean(const char *text, bool *value, GError **error);
