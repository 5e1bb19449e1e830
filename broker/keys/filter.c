#include "broker/keys/filter.h"

#include "broker/judge/inquiry.h"
#include "broker/keys/agents.h"
#include "broker/keys/gpg.h"
#include "broker/report/notices.h"
#include "policy/rules/secret_target.h"
#include "secrets/ssh/message.h"

enum { EXIT_REFUSED = 1 };

typedef struct {
    const Filter *filter;
    const Peer *peer;
    GByteArray *bind; /* the message, once the host's signature in it has been verified */
    bool is_forwarded;
} Session;

/* Each gives the reply, or NULL to refuse. `message` is what the request was parsed from. */
typedef GByteArray *Answerer(Session *session, const AgentRequest *request, SshBytes message);

static SshBytes bind_of(const Session *session) {
    return session->bind ? ssh_bytes_of_array(session->bind) : (SshBytes){0};
}

static Inventory *take_inventory(const Session *session) {
    return inventory_take(session->filter->consent->asker);
}

static GByteArray *answer_list(Session *session, const AgentRequest *request G_GNUC_UNUSED,
                               SshBytes message G_GNUC_UNUSED) {
    g_autoptr(Inventory) inventory = take_inventory(session);
    g_autoptr(Keyring) keyring = keyring_new(inventory, bind_of(session));
    return keyring_list(keyring, session->peer->arguments);
}

static GByteArray *answer_bind(Session *session, const AgentRequest *request, SshBytes message) {
    if (request->is_forwarding) {
        notice_once("ssh's agent forwarding is refused inside a run, since the other host could log in anywhere as "
                    "you; to get through a host, use ProxyJump");
        session->is_forwarded = true;
        return NULL;
    }
    if (session->bind || !agents_verify_bind(message))
        return NULL;

    session->bind = g_byte_array_append(g_byte_array_new(), message.data, message.size);
    GByteArray *reply = g_byte_array_new();
    ssh_put_byte(reply, AGENT_SUCCESS);
    return reply;
}

static GByteArray *sign_if_allowed(const Session *session, const Inventory *inventory, Wish *wish, SshBytes key,
                                   SshBytes message) {
    const Consent *consent = session->filter->consent;
    g_autoptr(Keyring) keyring = keyring_new(inventory, bind_of(session));
    if (!keyring_has(keyring, key))
        return NULL;

    g_autoptr(GError) error = NULL;
    GByteArray *signature = consent_obtain(consent, wish, &error) ? keyring_sign(keyring, key, message, &error) : NULL;
    if (!signature) {
        peer_complain(session->peer, error->message);
        return NULL;
    }

    consent_log_use(consent, wish, NULL, NULL);
    return signature;
}

static GByteArray *answer_login(Session *session, const AgentRequest *request, SshBytes message) {
    AgentRequest bind = agent_request_parse(bind_of(session));
    if (session->bind && !agent_login_fits_bind(request, &bind))
        return NULL;

    g_autoptr(Inventory) inventory = take_inventory(session);
    g_auto(Login) login =
        destination_of_login(session->filter->destinations, inventory, session->peer, request, bind.host_key);
    if (!login.target) {
        notice_once("an ssh login was refused, since its user name has characters that no grant can name");
        return NULL;
    }

    Wish wish = peer_wish(session->peer, ACTION_LOG_IN, login.target);
    wish.warning = login.warning;
    return sign_if_allowed(session, inventory, &wish, request->key, message);
}

static GByteArray *answer_git_signature(Session *session, const AgentRequest *request, SshBytes message) {
    g_autoptr(Inventory) inventory = take_inventory(session);
    Wish wish = peer_wish(session->peer, ACTION_SIGN, SIGN_GIT);
    return sign_if_allowed(session, inventory, &wish, request->key, message);
}

static GByteArray *answer_other_signature(Session *session G_GNUC_UNUSED, const AgentRequest *request G_GNUC_UNUSED,
                                          SshBytes message G_GNUC_UNUSED) {
    notice_once("inside a run, your ssh keys sign only logins and git's commits and tags; sign anything else outside "
                "askfirst");
    return NULL;
}

/*
 * Whether to ask for the login before ssh connects, so that the answer covers the connection too. That is of use only
 * if the connection would ask, and the login is going to be judged under the same name.
 */
static bool should_ask_ahead(const Session *session, const char *target, const SshHost *host) {
    g_autoptr(Inventory) inventory = take_inventory(session);
    g_auto(SecretTarget) parts = secret_target_split(target);
    g_autofree char *name = net_host(parts.endpoint, NULL);
    g_autofree char *endpoint = net_target(name, host->port);

    Inquiry connection = {.capability = {ACTION_CONNECT, endpoint}, .facts = {.port = host->port}};
    if (inquiry_judge(&connection, inventory->subject, inventory->policy).reason != REASON_NO_RULE)
        return false;

    g_autoptr(KnownHosts) known = inventory_read_known_hosts(inventory);
    if (!known_hosts_has(known, host))
        return false;

    g_autoptr(Keyring) keyring = keyring_new(inventory, (SshBytes){0});
    return !keyring_is_empty(keyring);
}

static GByteArray *answer_destination(Session *session, const AgentRequest *request, SshBytes message G_GNUC_UNUSED) {
    g_autofree char *name = ssh_bytes_to_text(request->host);
    if (!name)
        return NULL;

    g_autoptr(SshHost) host = ssh_host_new(name, request->port);
    g_autofree char *target = destination_target(request->user, host);
    if (target)
        destinations_note(session->filter->destinations, session->peer->pid, host);

    if (target && request->is_direct && should_ask_ahead(session, target, host)) {
        g_autoptr(GError) error = NULL;
        Wish wish = peer_wish(session->peer, ACTION_LOG_IN, target);
        if (!consent_obtain(session->filter->consent, &wish, &error))
            return peer_refusal_new(EXIT_REFUSED, error->message);
    }
    return peer_reply_new(0, (SshBytes){0}, (SshBytes){0});
}

static GByteArray *answer_gpg_sign(Session *session, const AgentRequest *request, SshBytes message G_GNUC_UNUSED) {
    return gpg_sign(session->filter->consent, session->peer, request->argument, request->payload);
}

static GByteArray *answer_gpg_verify(Session *session, const AgentRequest *request, SshBytes message G_GNUC_UNUSED) {
    return gpg_verify(session->filter->consent, request->argument, request->payload);
}

static GByteArray *answer(Session *session, SshBytes message) {
    /* This is all that a run may ask. */
    static Answerer *const answerers[] = {
        [AGENT_REQUEST_LIST] = answer_list,
        [AGENT_REQUEST_BIND] = answer_bind,
        [AGENT_REQUEST_LOG_IN] = answer_login,
        [AGENT_REQUEST_SIGN_FOR_GIT] = answer_git_signature,
        [AGENT_REQUEST_SIGN_OTHER] = answer_other_signature,
        [AGENT_REQUEST_DESTINATION] = answer_destination,
        [AGENT_REQUEST_GPG_SIGN] = answer_gpg_sign,
        [AGENT_REQUEST_GPG_VERIFY] = answer_gpg_verify,
    };

    AgentRequest request = agent_request_parse(message);
    if (session->is_forwarded || request.type == AGENT_REQUEST_OTHER)
        return NULL;
    return answerers[request.type](session, &request, message);
}

static bool serve_one(Session *session) {
    int fd = session->peer->fd;
    g_autoptr(GByteArray) message = ssh_receive_frame(fd);
    if (!message)
        return false;

    g_autoptr(GByteArray) reply = answer(session, ssh_bytes_of_array(message));
    if (!reply)
        return ssh_send_frame(fd, (SshBytes){&(guint8){AGENT_FAILURE}, 1});
    return ssh_send_frame(fd, ssh_bytes_of_array(reply));
}

void filter_serve(const Filter *filter, const Peer *peer) {
    Session session = {.filter = filter, .peer = peer};
    while (serve_one(&session))
        continue;
    g_clear_pointer(&session.bind, g_byte_array_unref);
}
