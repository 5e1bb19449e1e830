/* CONNECT, by which a client has the user's own proxy reach a host. Its bytes pass as they are. */
#pragma once

#include "secrets/lender/stream.h"

typedef struct {
    char *name;
    guint16 port;
    GString *request;
} Tunnel;

void tunnel_clear(Tunnel *tunnel);

/* Waits for the client's next request, and leaves it in its input. False if that is no CONNECT. */
bool tunnel_read_request(Stream *client, Tunnel *tunnel);

typedef enum {
    TUNNEL_OPEN,
    TUNNEL_REFUSED, /* The client may try again on this connection, as it does with a password. */
    TUNNEL_FAILED,  /* What the proxy has sent is still in its input. */
} TunnelResult;

/* Sends the request, and moves the proxy's reply to `reply`. */
TunnelResult tunnel_open(const Tunnel *tunnel, Stream *proxy, GString *reply);
