/* One connection to the run's agent socket. */
#pragma once

#include "broker/judge/consent.h"
#include "secrets/ssh/wire.h"

typedef struct {
    int fd;
    DaemonLink *link;
    atomic_int has_left; /* This withdraws its prompt. */

    /* peer_identify() */
    pid_t pid;
    Author author;
    GStrv arguments; /* after the program's name. They are the run's own text, and prove nothing. */
} Peer;

/* Takes the descriptor, which has SO_PASSCRED. This is for the main loop, which then watches for the peer's end. */
Peer *peer_new(int fd, DaemonLink *link);

/* Waits for the first request. False if that does not come from the run. */
bool peer_identify(Peer *peer);

/* Ends the connection, and the caller's use of the peer. */
void peer_finish(Peer *peer);

/* The wish borrows the target. */
Wish peer_wish(const Peer *peer, Action action, const char *target);

/* Says why nothing was signed. An agent's refusal carries no text, and an older git hides what gpg has said. */
void peer_complain(const Peer *peer, const char *message);

/* Replies to one of askfirst's own extensions; see secrets/ssh/client.h. */
GByteArray *peer_reply_new(guint8 status, SshBytes output, SshBytes errors);
GByteArray *peer_refusal_new(guint8 status, const char *message);
