/* The syntax of git's configuration files, in every form that git accepts. This does no I/O. */
#pragma once

#include "base/base.h"

enum { GITCONFIG_MAX_SIZE = 1024 * 1024 };

typedef struct {
    char *key;   /* "section.subsection.name"; only a quoted subsection keeps its case */
    char *value; /* without quotes and escapes; NULL for a name that stands alone, which means true */
} GitSetting;

typedef struct {
    GPtrArray *settings; /* of GitSetting, in order, up to the first error */
    unsigned bad_line;   /* the line of that error, or 0 */
    bool is_plain;       /* there is no error, and only the forms that git itself writes */
} GitConfig;

GitConfig *gitconfig_parse(GBytes *text);
void gitconfig_free(GitConfig *config);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(GitConfig, gitconfig_free)

/* The last setting of a key, which is the one that counts; or NULL. */
const GitSetting *gitconfig_find(const GitConfig *config, const char *key);
