/* What conversation.c shares with request.c and reply.c. */
#pragma once

#include "secrets/lender/body.h"
#include "secrets/lender/channel.h"
#include "secrets/lender/conversation.h"

typedef enum { STAGE_HEAD, STAGE_HELD, STAGE_BODY, STAGE_DONE } Stage;

/* One request and its reply. They pass at the same time, since a host may answer before it has read the whole body. */
typedef struct {
    Stage request_stage; /* STAGE_HELD: the head is parsed, and waits to be judged. */
    Head request;
    Body request_body;
    GArray *slots;
    Scrubber *scrubber; /* NULL unless a secret has been lent */

    Stage reply_stage;
    Body reply_body;
    GString *undecided; /* content of the reply that has been read, and cannot be passed on yet */
    bool is_last;
    bool is_upgraded;
} Exchange;

/* Each goes as far as the input lets it. An error, in the domain REFUSAL_ERROR, ends the conversation. */
bool request_advance(const ConversationPlan *plan, Exchange *exchange, GError **error);
bool reply_advance(const ConversationPlan *plan, Exchange *exchange, GError **error);
