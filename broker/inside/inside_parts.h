/* What the methods of the channel share. To add one, declare it here and give it a row in inside.c. */
#pragma once

#include "broker/inside/inside.h"

/* One call of a method. */
typedef struct {
    const Inside *inside;
    Call *call;
    GStrv operands;          /* as many as its row says; the broker's own copy of the run's text */
    GVariantBuilder records; /* the reply, an aa{sv} */
    GError *error;           /* If this is set, it is the reply. */
} Exchange;

/* The reply is sent if the result is result_of(0). Any other is the system call's own. */
typedef Result Method(Exchange *exchange);

Method method_status, method_why, method_request, method_checkpoint;
