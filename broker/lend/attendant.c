#include "broker/lend/attendant.h"

#include "broker/kernel/locks.h"
#include "broker/report/notices.h"
#include "policy/rules/secret_target.h"
#include "secrets/lender/channel.h"

#include <glib-unix.h>

enum { SSH_PORT = 22, HTTP_PORT = 80, HTTPS_PORT = 443 };

/* Its thread and the main loop each hold a reference. */
typedef struct {
    Desk *desk;
    Author author;
    Crossing crossing;
    int channel;
    int client;
    Dial *dial;
    atomic_int interruption;

    /* What the lender has chosen; NULL until then. */
    char *host;
    guint16 port;
} Attendant;

/* A binding without a port is meant for HTTPS, which these two never carry. */
static bool binding_covers(const Binding *binding, const char *endpoint) {
    guint16 bound_port;
    guint16 port;
    g_free(net_host(binding->endpoint, &bound_port));
    g_free(net_host(endpoint, &port));
    if (bound_port == 0 && (port == SSH_PORT || port == HTTP_PORT))
        return false;
    return net_covers(binding->endpoint, endpoint);
}

bool desk_has_binding(const Desk *desk, const Policy *policy, const char *endpoint) {
    g_autoptr(GPtrArray) bindings = vault_bindings(desk->vault, policy);
    for (guint i = 0; i < bindings->len; i++)
        if (binding_covers(bindings->pdata[i], endpoint))
            return true;
    return false;
}

/* Replies */

static void reply(const Attendant *attendant, GVariant *tuple, int fd) {
    channel_send(attendant->channel, "", tuple, fd);
}

static void refuse(const Attendant *attendant, guint32 status, const char *reason) {
    g_autofree char *text = g_utf8_make_valid(reason, -1);
    channel_send(attendant->channel, CHANNEL_REFUSAL, g_variant_new("(us)", status, text), -1);
}

/* The connection */

static void answer_client(Attendant *attendant, GVariant *arguments G_GNUC_UNUSED) {
    reply(attendant, NULL, attendant->client);
    fd_clear(&attendant->client);
}

static void answer_dial(Attendant *attendant, GVariant *arguments G_GNUC_UNUSED) {
    AUTO_FD int fd = dial_take(attendant->dial);
    if (fd >= 0) {
        reply(attendant, NULL, fd);
        return;
    }

    g_autofree char *reason = g_strdup_printf("cannot connect to %s, port %u: %s", attendant->crossing.hosts[0],
                                              attendant->crossing.port, g_strerror(-fd));
    refuse(attendant, HTTP_BAD_GATEWAY, reason);
}

/* The stored form of a name or an address, or NULL for any other text. */
static char *canonical_host(const char *name) {
    Address address;
    if (address_parse(name, &address))
        return net_address_target(&address, 0);
    return net_is_name(name) ? g_strdup(name) : NULL;
}

static bool may_speak_to(const Attendant *attendant, const char *host, guint16 port) {
    const Crossing *crossing = &attendant->crossing;
    bool is_connected_to = port == crossing->port && g_strv_contains((const char *const *)crossing->hosts, host);
    if (!crossing->is_proxy && !is_connected_to)
        return false;

    g_autoptr(Policy) policy = grant_cache_policy(attendant->desk->consent->asker->grants, &(guint){0});
    g_autofree char *endpoint = net_target(host, port);
    return port != 0 && desk_has_binding(attendant->desk, policy, endpoint);
}

static void answer_choose(Attendant *attendant, GVariant *arguments) {
    const char *name;
    g_variant_get(arguments, "(&sq)", &name, &attendant->port);

    g_free(attendant->host);
    attendant->host = canonical_host(name);
    if (attendant->host && !may_speak_to(attendant, attendant->host, attendant->port))
        g_clear_pointer(&attendant->host, g_free);
    reply(attendant, g_variant_new("(b)", attendant->host != NULL), -1);
}

/* False for a program that reads the lender's authorities, and so has only not read the latest. */
static bool note_distrust(Desk *desk, const char *program) {
    HOLD_LOCK(&tables_lock);
    if (g_hash_table_contains(desk->trusting, program))
        return false;

    g_hash_table_add(desk->distrusting, g_strdup(program));
    return true;
}

static void answer_distrusted(Attendant *attendant, GVariant *arguments G_GNUC_UNUSED) {
    const char *program = attendant->author.program;
    const char *host = attendant->host;
    if (program && host && note_distrust(attendant->desk, program))
        notice_once(
            "%s did not accept askfirst's certificate for %s, since it does not heed SSL_CERT_FILE; if it tries "
            "again in this run, it connects directly, and no secret is lent to it",
            program, host);
    else if (program && host)
        notice_once("%s did not accept askfirst's certificate for %s; start it again if it was running before a secret "
                    "was bound there, and do not give it a list of authorities of its own",
                    program, host);
    reply(attendant, NULL, -1);
}

/* Secrets */

static const Secret *find_secret(const Attendant *attendant, GVariant *arguments) {
    const char *stand_in;
    g_variant_get_child(arguments, 0, "^&ay", &stand_in);

    g_autoptr(GPtrArray) secrets = vault_list(attendant->desk->vault);
    for (guint i = 0; attendant->host && i < secrets->len; i++) {
        const Secret *secret = secrets->pdata[i];
        if (g_str_equal(secret->stand_in, stand_in))
            return secret;
    }
    return NULL;
}

static void answer_find(Attendant *attendant, GVariant *arguments) {
    reply(attendant, g_variant_new("(b)", find_secret(attendant, arguments) != NULL), -1);
}

static void answer_forget(Attendant *attendant, GVariant *arguments) {
    const Secret *secret = find_secret(attendant, arguments);
    if (secret)
        vault_forget(attendant->desk->vault, secret);
    reply(attendant, NULL, -1);
}

static void lend(const Attendant *attendant, const Secret *secret, Wish *wish, const char *method, const char *path) {
    const Desk *desk = attendant->desk;
    g_autoptr(GError) error = NULL;
    if (!consent_obtain(desk->consent, wish, &error)) {
        refuse(attendant, HTTP_FORBIDDEN, error->message);
        return;
    }

    /* Many clients do not show the text of a reply. */
    g_auto(Credential) credential = {0};
    if (!vault_fetch(desk->vault, secret, &credential, &error)) {
        notice_once("%s", error->message);
        refuse(attendant, HTTP_BAD_GATEWAY, error->message);
        return;
    }

    consent_log_use(desk->consent, wish, method, path);
    reply(attendant, g_variant_new("(^ay^ay)", credential.user ? credential.user : "", credential.value), -1);
}

static void answer_lend(Attendant *attendant, GVariant *arguments) {
    const char *method;
    const char *path;
    const char *judged_path;
    gboolean changes;
    gboolean is_repository;
    g_variant_get(arguments, "(@ay&s&sb&sb)", NULL, &method, &path, &changes, &judged_path, &is_repository);

    const Secret *secret = find_secret(attendant, arguments);
    if (!secret || (judged_path[0] && judged_path[0] != '/')) {
        refuse(attendant, HTTP_FORBIDDEN, "there is no such secret");
        return;
    }

    const char *host = attendant->host;
    guint16 port = attendant->port;
    g_autofree char *endpoint = net_target(host, port);
    g_autofree char *target = secret_target_join(secret->name, host, port, judged_path);
    g_autofree char *repository = secret_target_join(secret->name, host, port == HTTPS_PORT ? 0 : port, judged_path);
    Wish wish = {
        .author = &attendant->author,
        .inquiry.capability = {changes ? ACTION_CHANGE_WITH_SECRET : ACTION_READ_WITH_SECRET, target},
        .inquiry.facts.home = secret_home(secret, endpoint),
        .unit = is_repository ? repository : NULL,
        .interruption = &attendant->interruption,
    };
    lend(attendant, secret, &wish, method, path);
}

/* The thread */

/* All that the lender may ask. */
static const struct {
    const char *name;
    const char *type;
    void (*answer)(Attendant *attendant, GVariant *arguments);
} calls[] = {
    {"Client", "()", answer_client},         {"Dial", "()", answer_dial},        {"Choose", "(sq)", answer_choose},
    {"Find", "(ay)", answer_find},           {"Lend", "(ayssbsb)", answer_lend}, {"Forget", "(ay)", answer_forget},
    {"Distrusted", "()", answer_distrusted},
};

static bool answer_next(Attendant *attendant) {
    g_auto(Packet) packet = PACKET_INIT;
    if (!channel_receive(attendant->channel, &packet))
        return false;

    for (size_t i = 0; i < G_N_ELEMENTS(calls); i++) {
        if (packet_is(&packet, calls[i].name, calls[i].type)) {
            calls[i].answer(attendant, packet.tuple);
            return true;
        }
    }
    return false;
}

static void attendant_clear(gpointer data) {
    Attendant *attendant = data;
    attendant->desk->connections--;
    author_clear(&attendant->author);
    g_strfreev(attendant->crossing.hosts);
    fd_clear(&attendant->channel);
    fd_clear(&attendant->client);
    dial_free(attendant->dial);
    g_free(attendant->host);
}

static void attendant_release(gpointer attendant) {
    g_atomic_rc_box_release_full(attendant, attendant_clear);
}

/* Shutting the channel down also ends the main loop's watch on it. */
static void attendant_finish(Attendant *attendant) {
    shutdown(attendant->channel, SHUT_RDWR);
    attendant_release(attendant);
}

static gpointer attend(gpointer attendant) {
    while (answer_next(attendant))
        continue;

    attendant_finish(attendant);
    return NULL;
}

static gboolean withdraw_prompt(int channel G_GNUC_UNUSED, GIOCondition condition G_GNUC_UNUSED, gpointer data) {
    Attendant *attendant = data;
    attendant->interruption = -EINTR;
    daemon_link_wake(attendant->desk->consent->asker->link);
    return G_SOURCE_REMOVE;
}

void attendant_start(Desk *desk, const Call *call, const Crossing *crossing, int channel, int client, Dial *dial) {
    Attendant *attendant = g_atomic_rc_box_new0(Attendant);
    attendant->desk = desk;
    attendant->author = call_author(call);
    attendant->crossing = *crossing;
    attendant->crossing.hosts = g_strdupv(crossing->hosts);
    attendant->channel = channel;
    attendant->client = client;
    attendant->dial = dial;
    desk->connections++;

    g_unix_fd_add_full(G_PRIORITY_DEFAULT, channel, G_IO_HUP | G_IO_ERR, withdraw_prompt,
                       g_atomic_rc_box_acquire(attendant), attendant_release);

    GThread *thread = g_thread_try_new("attendant", attend, attendant, NULL);
    if (thread)
        g_thread_unref(thread);
    else
        attendant_finish(attendant);
}
