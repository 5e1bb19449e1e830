#include "secrets/ssh/message.h"

#define SIGNATURE_MAGIC "SSHSIG"
#define HOST_BOUND_METHOD "publickey-hostbound-v00@openssh.com"

enum { USERAUTH_REQUEST = 50, MAX_SESSION = 128 };

static bool is_session(SshBytes session) {
    return session.size > 0 && session.size <= MAX_SESSION;
}

/* RFC 4252, section 7, and OpenSSH's PROTOCOL for the method that names the host key. */
static bool parse_login(SshBytes data, AgentRequest *request) {
    SshReader reader = {.rest = data};
    request->session = ssh_take_string(&reader);
    if (!is_session(request->session) || ssh_take_byte(&reader) != USERAUTH_REQUEST)
        return false;

    request->user = ssh_take_string(&reader);
    if (!ssh_bytes_is(ssh_take_string(&reader), "ssh-connection"))
        return false;

    SshBytes method = ssh_take_string(&reader);
    if (ssh_take_byte(&reader) != 1)
        return false;

    ssh_take_string(&reader); /* the algorithm */
    ssh_take_string(&reader); /* the user's key, or a certificate for it */
    if (ssh_bytes_is(method, "publickey"))
        return ssh_reader_is_done(&reader);
    if (!ssh_bytes_is(method, HOST_BOUND_METHOD))
        return false;

    request->host_key = ssh_take_string(&reader);
    return request->host_key.size > 0 && ssh_reader_is_done(&reader);
}

/* OpenSSH's PROTOCOL.sshsig. The namespace keeps such a signature from being accepted for anything but git. */
static bool is_git_signature(SshBytes data) {
    SshReader reader = {.rest = data};
    if (!ssh_bytes_is(ssh_take(&reader, sizeof SIGNATURE_MAGIC - 1), SIGNATURE_MAGIC))
        return false;
    if (!ssh_bytes_is(ssh_take_string(&reader), "git"))
        return false;

    ssh_take_string(&reader); /* reserved */
    ssh_take_string(&reader); /* the name of the hash */
    ssh_take_string(&reader); /* the hash */
    return ssh_reader_is_done(&reader);
}

static AgentRequestType parse_sign(SshReader *reader, AgentRequest *request) {
    request->key = ssh_take_string(reader);
    SshBytes data = ssh_take_string(reader);
    ssh_take_u32(reader); /* flags, which choose the hash for an RSA key */
    if (!ssh_reader_is_done(reader))
        return AGENT_REQUEST_OTHER;

    if (is_git_signature(data))
        return AGENT_REQUEST_SIGN_FOR_GIT;
    if (parse_login(data, request))
        return AGENT_REQUEST_LOG_IN;
    return AGENT_REQUEST_SIGN_OTHER;
}

static AgentRequestType parse_bind(SshReader *reader, AgentRequest *request) {
    request->host_key = ssh_take_string(reader);
    request->session = ssh_take_string(reader);
    ssh_take_string(reader); /* the host's signature */
    request->is_forwarding = ssh_take_byte(reader) != 0;
    if (!ssh_reader_is_done(reader) || !is_session(request->session))
        return AGENT_REQUEST_OTHER;
    return AGENT_REQUEST_BIND;
}

static AgentRequestType parse_destination(SshReader *reader, AgentRequest *request) {
    request->user = ssh_take_string(reader);
    request->host = ssh_take_string(reader);
    guint32 port = ssh_take_u32(reader);
    request->is_direct = ssh_take_byte(reader) != 0;
    if (!ssh_reader_is_done(reader) || port == 0 || port > G_MAXUINT16)
        return AGENT_REQUEST_OTHER;

    request->port = port;
    return AGENT_REQUEST_DESTINATION;
}

static bool parse_for_gpg(SshReader *reader, AgentRequest *request) {
    request->argument = ssh_take_string(reader);
    request->payload = ssh_take_string(reader);
    return ssh_reader_is_done(reader);
}

static AgentRequestType parse_extension(SshReader *reader, AgentRequest *request) {
    SshBytes name = ssh_take_string(reader);
    if (ssh_bytes_is(name, "session-bind@openssh.com"))
        return parse_bind(reader, request);
    if (ssh_bytes_is(name, EXTENSION_DESTINATION))
        return parse_destination(reader, request);
    if (ssh_bytes_is(name, EXTENSION_GPG_SIGN) && parse_for_gpg(reader, request))
        return AGENT_REQUEST_GPG_SIGN;
    if (ssh_bytes_is(name, EXTENSION_GPG_VERIFY) && parse_for_gpg(reader, request))
        return AGENT_REQUEST_GPG_VERIFY;
    return AGENT_REQUEST_OTHER;
}

AgentRequest agent_request_parse(SshBytes message) {
    AgentRequest request = {.type = AGENT_REQUEST_OTHER};
    SshReader reader = {.rest = message};
    guint8 number = ssh_take_byte(&reader);

    if (number == AGENT_LIST && ssh_reader_is_done(&reader))
        request.type = AGENT_REQUEST_LIST;
    else if (number == AGENT_SIGN)
        request.type = parse_sign(&reader, &request);
    else if (number == AGENT_EXTENSION)
        request.type = parse_extension(&reader, &request);
    return request;
}

bool agent_login_fits_bind(const AgentRequest *login, const AgentRequest *bind) {
    if (!ssh_bytes_equal(login->session, bind->session))
        return false;
    return login->host_key.size == 0 || ssh_bytes_equal(login->host_key, bind->host_key);
}
