/*
 * The HTTP that passes between a client in the run and a host, one exchange at a time. It works on buffers alone, and
 * knows nothing of sockets or TLS.
 */
#pragma once

#include "secrets/lender/credential.h"
#include "secrets/lender/purpose.h"

/* The plain text of one of the two connections. */
typedef struct {
    GString *input;
    GString *output;
    bool has_ended; /* No more input will come. */
    bool was_cut;   /* It ended with no word from TLS, so some of it may be missing. */
} Side;

Side side_make(void);
void side_clear(Side *side);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Side, side_clear)

/* What is sent for a stand-in. */
typedef struct {
    char *user; /* empty, unless it is to replace the client's */
    char *value;
} Loan;

/* What a conversation needs done. Errors are in the domain REFUSAL_ERROR. */
typedef struct {
    /* Makes sure that the host's side is a verified connection with nothing left to read. */
    bool (*reach_host)(void *data, GError **error);

    IsStandIn is_stand_in;
    bool (*borrow)(void *data, const char *stand_in, const Head *request, const Purpose *purpose, Loan *loan,
                   GError **error);
    void (*report_rejected)(void *data, const char *stand_in);
} ConversationCalls;

typedef struct {
    const char *name; /* what the client has connected to, as http_parse_authority() gives it */
    guint16 port;
    Side *client;
    Side *host;
    const ConversationCalls *calls;
    void *data;
} ConversationPlan;

typedef enum {
    COURSE_GOES_ON,
    COURSE_UPGRADED, /* The rest is no HTTP, and carries no secret. */
    COURSE_ENDED,
    COURSE_CUT, /* The client must be able to tell that its reply is not whole. */
} Course;

typedef struct Conversation Conversation;

Conversation *conversation_new(const ConversationPlan *plan);
void conversation_free(Conversation *conversation);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Conversation, conversation_free)

/* Moves all that it can from the sides' inputs to their outputs. */
Course conversation_advance(Conversation *conversation);
