/* Finds the stand-ins that are a request's credentials, and puts real values in their place. */
#pragma once

#include "secrets/lender/http.h"
#include "secrets/lender/scrub.h"

typedef enum {
    SPOT_VALUE,    /* the field's value, after its scheme if it has one */
    SPOT_PASSWORD, /* of Basic authentication */
    SPOT_USER,     /* likewise; some hosts take a token there */
} Spot;

typedef struct {
    guint field; /* its index in the request */
    Spot spot;
    char *stand_in;
} Slot;

typedef bool (*IsStandIn)(const char *text, void *data);

/* A new array of Slot. */
GArray *credentials_find(const Head *request, IsStandIn is_stand_in, void *data);

/*
 * `user` is empty, or replaces the user's name in Basic authentication. Each form in which the value is sent goes to
 * the scrubber. False if a header cannot carry it.
 */
bool credential_fill(Head *request, const Slot *slot, const char *user, const char *value, Scrubber *scrubber);
