/*
 * What passes between a broker and its lender. A message is one packet on a SOCK_SEQPACKET socket: a GVariant "(sv)"
 * with a name and a tuple, and from the broker perhaps a descriptor.
 *
 * The lender's standard input is a file with the certificates that hosts are verified against, as PEM with an empty
 * line after each. On its descriptor 3 it is given jobs, each with a new channel of its own:
 *
 *   Trust (as)     Hosts, as network targets without a port. The reply (s) has the authorities for them, as PEM.
 *   Serve (sqb)    A connection of the run: the address and port that it was made to, and whether that is the proxy.
 *
 * While it serves a connection, the lender calls the broker. A reply is named "", or "Refusal" with (us), which are an
 * HTTP status and a reason.
 *
 *   Client () → ()             with the socket whose other end the run holds
 *   Dial () → ()               with a new connection to the place that the run has been allowed to reach
 *   Choose (sq) → (b)          Whether the run may be speaking to this host and port, and a secret is bound there.
 *                              The calls below are about the last host for which that was so.
 *   Find (ay) → (b)            Whether this is a stand-in.
 *   Lend (ayssbsb) → (ayay)    A stand-in, the request's method and path, and its Purpose. Returns a user's name, which
 *                              may be empty, and the real value. It may wait for a prompt, which closing withdraws.
 *   Forget (ay) → ()           The host did not accept what was lent for this stand-in.
 *   Distrusted () → ()         The client did not accept the lender's certificate.
 */
#pragma once

#include "base/base.h"

enum { LENDER_JOBS_FD = 3 };
enum { HTTP_BAD_REQUEST = 400, HTTP_FORBIDDEN = 403, HTTP_UPGRADE_REQUIRED = 426, HTTP_BAD_GATEWAY = 502 };

#define CHANNEL_REFUSAL "Refusal"

/* The code of such an error is the HTTP status that the run gets with its message. */
#define REFUSAL_ERROR g_quark_from_static_string("askfirst-refusal")
#define refuse_with(error, status, ...) (g_set_error(error, REFUSAL_ERROR, status, __VA_ARGS__), false)

typedef struct {
    char *name;
    GVariant *tuple;
    int fd;
} Packet;

#define PACKET_INIT ((Packet){.fd = -1})

void packet_clear(Packet *packet);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Packet, packet_clear)

bool packet_is(const Packet *packet, const char *name, const char *type);

/* `tuple` is consumed if it is floating, and may be NULL for an empty one. `fd` may be -1, and stays open. */
bool channel_send(int channel, const char *name, GVariant *tuple, int fd);

/* Waits for a packet. False once the other side has closed the channel. */
bool channel_receive(int channel, Packet *packet);
