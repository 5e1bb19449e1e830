/* What a run may ask of an ssh agent (RFC 9987), and what it may have signed. This does no I/O. */
#pragma once

#include "secrets/ssh/wire.h"

enum {
    AGENT_FAILURE = 5,
    AGENT_SUCCESS = 6,
    AGENT_LIST = 11,
    AGENT_LIST_ANSWER = 12,
    AGENT_SIGN = 13,
    AGENT_SIGN_ANSWER = 14,
    AGENT_EXTENSION = 27,
};

/* askfirst's own extensions follow; client.h sends them. */

/* Where ssh is about to go: string user, string host, uint32 port, and whether it connects there itself. */
#define EXTENSION_DESTINATION "destination@askfirst"

/* Each takes two strings: the key's name or the signature, and then the commit or tag. */
#define EXTENSION_GPG_SIGN "gpg-sign@askfirst"
#define EXTENSION_GPG_VERIFY "gpg-verify@askfirst"

typedef enum {
    AGENT_REQUEST_OTHER, /* or a malformed one */
    AGENT_REQUEST_LIST,
    AGENT_REQUEST_BIND,
    AGENT_REQUEST_LOG_IN,
    AGENT_REQUEST_SIGN_FOR_GIT,
    AGENT_REQUEST_SIGN_OTHER,
    AGENT_REQUEST_DESTINATION,
    AGENT_REQUEST_GPG_SIGN,
    AGENT_REQUEST_GPG_VERIFY,
} AgentRequestType;

/* It borrows from the message. Nothing in it has been verified. */
typedef struct {
    AgentRequestType type;
    SshBytes key;       /* that is to sign */
    SshBytes session;   /* of a bind or a login */
    SshBytes host_key;  /* of a bind, and of a login that names it */
    SshBytes user;      /* of a login or a destination */
    bool is_forwarding; /* of a bind */

    /* Of a destination */
    SshBytes host;
    guint16 port;
    bool is_direct; /* ssh itself connects to that host */

    /* For gpg */
    SshBytes argument; /* the key's name, or the signature */
    SshBytes payload;
} AgentRequest;

AgentRequest agent_request_parse(SshBytes message);

/* Whether a login's signature can be of use only in the session of that bind. */
bool agent_login_fits_bind(const AgentRequest *login, const AgentRequest *bind);
