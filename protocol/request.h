/* A request: one question to the user, from the broker that raises it to the surface that shows it. */
#pragma once

#include "policy/rules/capability.h"
#include "protocol/deed.h"
#include "protocol/party.h"

/* It owns its strings. */
typedef struct {
    /* From the broker */
    Kind kind;
    char *target;  /* what an allow would cover */
    char *path;    /* what the call itself needs */
    char *guard;   /* what asks for this, and what a wider grant does not lift; or NULL */
    char *wider;   /* a target that may be offered as well, or NULL */
    char *mask;    /* for reading a secret file: the target of a mask grant that would serve the call; or NULL */
    char *warning; /* or NULL */
    char *program; /* that made the call, or NULL */
    GStrv parents; /* the programs above it, nearest first; or NULL */
    char *diff;    /* the new content of guarded files; the run's own text, or NULL */
    GStrv others;  /* more targets of the same kind that the answer covers, or NULL */
    Party party;
    char *command;   /* what the agent ran, without secrets; the run's own text, or NULL */
    char *reason;    /* what the run gave with `askfirst request`; likewise */
    char *arguments; /* the program's command line, where the run tells no commands apart; likewise */
    Deed deed;
    char *narrow;      /* what the quick answer covers, if that is less than `target`; else NULL */
    char *destination; /* of a rename, or NULL */
    char *node;        /* the path by which a device was opened, or NULL */

    /* Added by the daemon */
    char *id;
    char *run;
    char *agent;
    char *project; /* or NULL */
    char *summary;
    gint64 created; /* microseconds since the epoch */
    gint64 expires;
} Request;

Request *request_copy(const Request *request);
void request_free(Request *request);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Request, request_free)

/* For a port that can be kept to this computer, the target which does that and is offered first; else NULL. */
const char *request_local_target(const Request *request);

/* What the first answer on offer allows, and for how long. A change that the prompt shows is allowed by itself. */
const char *request_quick_target(const Request *request);
Scope request_quick_scope(const Request *request);

/* Whether a note with a deny would be told to the run, so that a prompt should offer to take one. */
bool request_hears_note(const Request *request);

/* A floating a{sv}. */
GVariant *request_to_variant(const Request *request);
Request *request_from_variant(GVariant *fields, GError **error);

/*
 * Reads the daemon's aa{sv} into an array that owns its Requests. One of a kind that only a later release knows is left
 * out, since this one could not say what it is for.
 */
GPtrArray *request_list_from_variant(GVariant *list);
