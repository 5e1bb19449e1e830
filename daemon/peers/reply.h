/* Where the answer to one call goes: to a D-Bus client or to a broker. Each call is answered once. */
#pragma once

#include "daemon/peers/peer.h"

#include <gio/gio.h>

typedef struct {
    GDBusMethodInvocation *invocation; /* NULL for a broker's call */
    Peer *peer;                        /* It lasts as long as the broker's run. */
    guint32 serial;                    /* 0 where the broker wants no answer */
} Reply;

/* `tuple` is floating, or NULL for an empty one. */
void reply_return(Reply reply, GVariant *tuple);

void reply_fail(Reply reply, const GError *error);
