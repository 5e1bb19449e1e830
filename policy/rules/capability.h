/* A capability is a kind and a target. This is the vocabulary, and what includes what. */
#pragma once

#include "base/base.h"

typedef enum {
    KIND_READ,
    KIND_WRITE,
    KIND_EXEC,
    KIND_NET,
    KIND_LISTEN,
    KIND_SOCKET,
    KIND_DEVICE,
    KIND_MASK,        /* reading a secret file with stand-ins */
    KIND_SECRET_READ, /* secret_target.h has the targets of this and the next two */
    KIND_SECRET,
    KIND_SSH,
    KIND_SIGN,
    KIND_URL, /* A URL to open in the browser is asked for each time, and is never granted. */
} Kind;

/* The only target of KIND_SIGN. */
#define SIGN_GIT "git"

typedef enum { SCOPE_ONCE, SCOPE_RUN, SCOPE_PROJECT, SCOPE_ALWAYS } Scope;

/* From the mildest to the strictest. */
typedef enum { VERDICT_ALLOW, VERDICT_ASK, VERDICT_DENY } Verdict;

const char *verdict_name(Verdict verdict);

/* Reads a verdict that the user can give: allow or deny. */
bool verdict_parse(const char *name, Verdict *verdict, GError **error);

const char *kind_name(Kind kind);
const char *scope_name(Scope scope);
bool kind_parse(const char *name, Kind *kind, GError **error);

/* The same for a request or a log entry, where it may also be "url". */
bool kind_parse_asked(const char *name, Kind *kind, GError **error);

bool scope_parse(const char *name, Scope *scope, GError **error);

bool kind_is_file(Kind kind);

/* Whether it is `secret` or `secret-read`. */
bool kind_is_secret(Kind kind);

/* Whether its target names a host at which the user's credentials are used: those two, and `ssh`. */
bool kind_acts_as_user(Kind kind);

/* Whether having `held` is having `wanted`: write and exec include read, and secret includes secret-read. */
bool kind_includes(Kind held, Kind wanted);

/* Whether everything in the target `inner` is in the target `outer`. */
bool target_covers(Kind kind, const char *outer, const char *inner);
