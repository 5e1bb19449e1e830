/* A tool's cache, as a profile's [cache] section describes it. docs/caches.md has the keys. */
#pragma once

#include "policy/config/rulefile.h"

/* How an entry of the user's cache appears in the agent's. */
typedef enum {
    MIRROR_LINK,  /* a file as a symlink; a folder as a folder, entry by entry */
    MIRROR_COPY,  /* a file as a copy, since the tool writes it in place */
    MIRROR_WHOLE, /* a folder as one symlink, since the tool never changes it */
    MIRROR_UNIT,  /* a folder as a folder, made anew when a link in it goes, since the rest depends on that */
    MIRROR_ONCE,  /* a folder as a folder that appears complete, and is then left as it is until the user's goes */
    MIRROR_SKIP,
} MirrorWay;

typedef struct {
    MirrorWay way;
    char *pattern;
} MirrorRule;

typedef enum {
    SHARE_READ_ONLY, /* writing is denied quietly */
    SHARE_ASKING,    /* writing asks */
    SHARE_SETTINGS,  /* as SHARE_ASKING, for a file that the tool also finds in the folders above the project */
} ShareType;

/* A part of the user's cache that a run may read. */
typedef struct {
    ShareType type;
    char *name; /* its path from the cache's top, or "." */
    char *origin;

    /* Set by cache_setup_apply(). */
    char *source; /* its canonical path in the user's cache, or NULL if the user has none */
    bool is_open; /* it exists, and the run's rules have an allow for it */
} Share;

typedef struct {
    char *variable;
    char *also;   /* a second variable that the tool takes for the same purpose, or NULL */
    char *prefix; /* what goes before the folder in a variable that holds options; or NULL */
    char *origin;
    GPtrArray *yours;     /* where the user's cache may be, for profile_path_expand() */
    GPtrArray *shares;    /* of Share */
    GPtrArray *rules;     /* of MirrorRule; the first that matches holds */
    GPtrArray *commands;  /* of GStrv: patterns for the name and first arguments of what uses the cache */
    char *stamp;          /* what in the user's cache gets a new time with every change, or NULL */
    char *wrapper;        /* the program that has to start through askfirst's wrapper, or NULL */
    char *yours_variable; /* tells the run where the user's cache is; or NULL */
    bool is_list;         /* the variable holds folders with colons between them, and the tool writes the first */
    bool is_optional;     /* the variable is set only if the user has something to share */

    /* Set by cache_setup_apply(). */
    char *own;   /* the agent's folder; NULL if the variable stays as the user has it */
    char *users; /* the user's folder, which need not exist; or NULL */
} Cache;

enum { CACHE_COMMAND_WORDS = 3 };

void cache_free(gpointer data);

/* `variable` starts a new Cache in `caches`, and the other keys describe the last one. */
bool cache_read_key(GPtrArray *caches, const RuleLine *line, GError **error);

/* `path` starts at the cache's top. */
MirrorWay cache_way_of(const Cache *cache, const char *path);

/* `words` are a program's name, without its folder, and its arguments. */
bool cache_serves(const Cache *cache, const char *const *words);
