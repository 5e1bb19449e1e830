/* The answers that a terminal prompt offers, and their words. */
#pragma once

#include "protocol/answer.h"
#include "protocol/request.h"

/* Which requests a choice is offered for. A port that can be kept to this computer has ways of its own to allow it, and
 * so has a secret file with a masked view. */
typedef enum {
    OFFER_ALWAYS,
    OFFER_USUAL,      /* for all but those below */
    OFFER_ONE_TIME,   /* for a URL, or a change that the prompt shows, which it allows by itself */
    OFFER_ANY_CHANGE, /* for such a change, along with later ones */
    OFFER_LOCAL_PORT, /* for such a port, which it keeps to this computer */
    OFFER_OPEN_PORT,  /* for such a port, which it opens to the network */
    OFFER_MASKED,     /* for such a file, of which it allows the view */
    OFFER_REAL_FILE,  /* for such a file, which it allows as it is */
} Offer;

typedef struct {
    Offer offer;
    char key;
    Verdict verdict;
    Scope scope;
    const char *label;    /* in the list of keys, or NULL to leave it out */
    const char *question; /* once the key has been pressed */
    const char *outcome;  /* in the line that the answer leaves */
} Choice;

enum { CHOICE_COUNT = 21 };
extern const Choice choice_table[CHOICE_COUNT];

bool choice_is_offered(const Choice *choice, const Request *request);

/* Whether its grant outlasts the run, or gives what the request warns of. Silence never confirms such a choice. */
bool choice_needs_confirmation(const Choice *choice, const Request *request);

/* What a key chooses for this request, or NULL. */
const Choice *choice_for_key(char key, const Request *request);

/* Whether Tab has other targets to offer. A port and a secret file have keys of their own for that. */
bool choice_can_step(const Request *request);

/* What the choice applies to after so many Tabs. With none, a deny holds for all that was asked for. */
char *choice_target(const Choice *choice, const Request *request, guint steps);

/* The answer borrows the request's strings, the target, and the note, which may be empty. */
Answer choice_to_answer(const Choice *choice, const Request *request, const char *target, const char *note);

/* "Allowed once: claude may read the folder ~/Documents". It is safe to show. */
char *choice_describe(const Choice *choice, const Request *request, const char *target);
