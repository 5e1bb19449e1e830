/* How a request ends: the user's answer to the daemon, and the daemon's reply to the call that waits. */
#pragma once

#include "policy/rules/capability.h"
#include "protocol/decider.h"

/* A view: the strings belong to whoever filled it in. */
typedef struct {
    const char *request; /* its ID */
    Verdict verdict;     /* allow or deny */
    Scope scope;
    const char *target; /* a narrower or wider one than the request's, or NULL */
    Decider by;
    bool is_masked;   /* It allows the request's masked view, and not the file itself. */
    const char *note; /* for the model, with a deny; or NULL */
} Answer;

/* The arguments of the method Answer, as a floating (sssa{sv}). */
GVariant *answer_to_variant(const Answer *answer);

/* The answer's strings belong to `arguments`. */
bool answer_from_variant(GVariant *arguments, Answer *answer, GError **error);

/* What a waiting call is told. Only ASK_APPROVED allows anything by itself, and only a URL or a diff gets that. */
typedef enum {
    ASK_CHANGED, /* the grants have changed, so the call is to be judged again */
    ASK_APPROVED,
    ASK_REFUSED,
    ASK_TIMEOUT,
    ASK_NOBODY,
    ASK_BUSY,
    ASK_UNSAVED,
    ASK_WITHDRAWN,
    ASK_UNREACHABLE, /* The broker says this to itself, as it does the next. */
    ASK_NO_ASK,
} AskResult;

/* The spelling on the wire. */
const char *ask_result_name(AskResult result);

/* A result that only a later release knows counts as ASK_REFUSED. */
AskResult ask_result_parse(const char *name);

/* Whether nobody was there to be asked, which is not the same as somebody who gave no answer. */
bool ask_result_is_unattended(AskResult result);

/* Who denied a request that ended without an answer. */
Decider ask_result_decider(AskResult result);
