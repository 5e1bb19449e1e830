/* Reads git's configuration files, with all that they include, for the other paths and the servers that git would use.
 */
#pragma once

#include "base/base.h"

typedef struct {
    char *path;
    char *origin; /* for a person: "core.hookspath in FILE" */
} GitNamedPath;

typedef struct {
    GPtrArray *files; /* of GitNamedPath: the configuration files that are included, whether or not they exist */
    GPtrArray *hooks; /* of GitNamedPath: the hooks folders. One that is relative starts at a working tree */
    GPtrArray *data;  /* of GitNamedPath: files that git only reads, such as a list of names to ignore */
    GPtrArray *urls;  /* of the servers that are named: by a remote, a rewriting of URLs, or a credential's setting */
    GPtrArray *authorities; /* of GitNamedPath: the files of certificates that http.sslCAInfo names */
    bool has_credential_helper;
    char *problem; /* why the lists may lack something, or NULL */
} GitIncludes;

GitIncludes *git_includes_new(void);
void git_includes_free(GitIncludes *includes);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(GitIncludes, git_includes_free)

/* Adds what a file names. Every condition of an includeIf is taken to hold, since it may hold later. */
void git_includes_read(GitIncludes *includes, const char *file);

/* The same for the user's and the system's files, which apply in every repository. */
void git_includes_read_global(GitIncludes *includes);
