/* A capability is a kind and a target. This is the vocabulary, and what includes what. */
#pragma once

#include "base/base.h"

/* A URL to open in the browser is asked for each time, and is never granted. */
typedef enum { KIND_READ, KIND_WRITE, KIND_EXEC, KIND_NET, KIND_LISTEN, KIND_SOCKET, KIND_DEVICE, KIND_URL } Kind;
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

/* Whether having `held` is having `wanted`: write and exec include read. */
bool kind_includes(Kind held, Kind wanted);

/* Whether everything in the target `inner` is in the target `outer`. */
bool target_covers(Kind kind, const char *outer, const char *inner);
