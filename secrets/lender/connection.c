#include "secrets/lender/connection.h"

#include "secrets/lender/calls.h"
#include "secrets/lender/channel.h"
#include "secrets/lender/hello.h"
#include "secrets/lender/tls.h"
#include "secrets/lender/tunnel.h"

typedef struct {
    int channel;
    Stream client;
    Stream host;
    Tunnel tunnel; /* Its name is NULL unless the way to the host leads through a proxy. */
    char *name;
    guint16 port;
} Connection;

static void connection_clear(Connection *connection) {
    stream_clear(&connection->client);
    stream_clear(&connection->host);
    tunnel_clear(&connection->tunnel);
    g_free(connection->name);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Connection, connection_clear)

/* What a conversation needs */

static bool dial_again(Connection *connection, GError **error) {
    Stream *host = &connection->host;
    stream_clear(host);
    *host = stream_make(broker_dial(connection->channel, error));
    if (host->fd < 0)
        return false;

    g_autoptr(GString) reply = g_string_new("");
    if (connection->tunnel.name && tunnel_open(&connection->tunnel, host, reply) != TUNNEL_OPEN)
        return refuse_with(error, HTTP_BAD_GATEWAY, "the proxy did not connect to %s again", connection->name);
    return true;
}

static bool reach_host(void *data, GError **error) {
    Connection *connection = data;
    Stream *host = &connection->host;
    if (!stream_is_idle(host) && !dial_again(connection, error))
        return false;

    /* A failed handshake ends the conversation, so a session that is there has been verified. */
    return host->tls || tls_greet_host(host, connection->name, error);
}

static bool is_stand_in(const char *text, void *data) {
    const Connection *connection = data;
    return broker_knows(connection->channel, text);
}

static bool borrow(void *data, const char *stand_in, const Head *request, const Purpose *purpose, Loan *loan,
                   GError **error) {
    const Connection *connection = data;
    return broker_lend(connection->channel, connection->client.fd, stand_in, request, purpose, loan, error);
}

static void report_rejected(void *data, const char *stand_in) {
    const Connection *connection = data;
    broker_forget(connection->channel, stand_in);
}

static Course converse(Connection *connection) {
    static const ConversationCalls calls = {reach_host, is_stand_in, borrow, report_rejected};
    Stream *client = &connection->client;
    Stream *host = &connection->host;
    ConversationPlan plan = {connection->name, connection->port, &client->side, &host->side, &calls, connection};
    g_autoptr(Conversation) conversation = conversation_new(&plan);

    stream_read(client);
    for (;;) {
        Course course = conversation_advance(conversation);
        stream_write(host);
        stream_write(client);
        if (course != COURSE_GOES_ON)
            return course;
        if (client->is_broken)
            return COURSE_CUT;

        /* This is how a host learns that nobody waits for the rest of a streamed reply. */
        if (client->side.has_ended && client->side.input->len == 0)
            stream_close(host, !client->side.was_cut);
        streams_step(client, host);
    }
}

/* Which connections are opened up */

/* False if the tunnel is none to a host with a bound secret. */
static bool follow_tunnel(Connection *connection) {
    Stream *client = &connection->client;
    Tunnel *tunnel = &connection->tunnel;
    TunnelResult result = TUNNEL_REFUSED;

    while (result == TUNNEL_REFUSED) {
        if (!tunnel_read_request(client, tunnel) || !broker_choose(connection->channel, tunnel->name, tunnel->port))
            return false;

        g_string_erase(client->side.input, 0, (gssize)tunnel->request->len);
        result = tunnel_open(tunnel, &connection->host, client->side.output);
    }

    stream_write(client);
    return result == TUNNEL_OPEN;
}

/* In some protocols the server speaks first, and none of those is HTTPS. */
static bool await_https(Connection *connection, char **name) {
    Stream *client = &connection->client;
    Stream *host = &connection->host;
    for (;;) {
        Hello hello = hello_read(client->side.input, name);
        if (hello != HELLO_INCOMPLETE)
            return hello == HELLO_HTTPS;
        if (client->side.has_ended || host->side.input->len > 0 || (host->side.has_ended && host->fd >= 0))
            return false;

        stream_write(client);
        streams_step(client, host);
    }
}

/* Sets the connection's name and port, if it is HTTPS with a host that has a bound secret. */
static bool identify(Connection *connection, const char *address, guint16 port, bool is_proxy) {
    if (is_proxy && !follow_tunnel(connection))
        return false;

    g_autofree char *server_name = NULL;
    if (!await_https(connection, &server_name))
        return false;

    const Tunnel *tunnel = &connection->tunnel;
    connection->port = is_proxy ? tunnel->port : port;
    if (server_name)
        connection->name = http_parse_authority(server_name, &(guint16){0});
    else
        connection->name = g_strdup(is_proxy ? tunnel->name : address);

    if (is_proxy)
        return g_strcmp0(connection->name, tunnel->name) == 0;
    return connection->name && broker_choose(connection->channel, connection->name, port);
}

static void serve_https(Connection *connection) {
    Stream *client = &connection->client;
    Welcome welcome = tls_welcome_client(client, connection->name);
    if (welcome == WELCOME_DISTRUSTED)
        broker_report_distrust(connection->channel);
    if (welcome != WELCOME_DONE)
        return;

    Course course = converse(connection);
    if (course == COURSE_UPGRADED) {
        streams_relay(client, &connection->host);
        return;
    }

    stream_close(&connection->host, false);
    stream_close(client, course == COURSE_ENDED);
    stream_linger(client);
}

void connection_serve(int channel, const char *address, guint16 port, bool is_proxy) {
    g_auto(Connection) connection = {.channel = channel};
    connection.client = stream_make(broker_take_client(channel));
    connection.host = stream_make(broker_dial(channel, NULL));

    if (identify(&connection, address, port, is_proxy))
        serve_https(&connection);
    else
        streams_relay(&connection.client, &connection.host);
}
