#include "broker/keys/destination.h"

#include "broker/kernel/locks.h"
#include "policy/rules/secret_target.h"
#include "secrets/ssh/command_line.h"
#include "secrets/ssh/public_key.h"

#include <string.h>

#define USER_CHARACTERS G_CSET_A_2_Z G_CSET_a_2_z G_CSET_DIGITS "_-.+@:$=~%#\\"
#define ANY_HOST "*"

enum { MAX_NOTES = 128, MAX_USER = 256, KEY_NAME_DIGITS = 40 };

typedef struct {
    pid_t pid;
    SshHost *host;
} Note;

/* tables_lock guards it. */
struct Destinations {
    Note notes[MAX_NOTES];
    guint count; /* of all that were ever made; the oldest is overwritten */
};

Destinations *destinations_new(void) {
    return g_new0(Destinations, 1);
}

void destinations_note(Destinations *destinations, pid_t pid, const SshHost *host) {
    HOLD_LOCK(&tables_lock);
    Note *note = &destinations->notes[destinations->count++ % MAX_NOTES];
    g_clear_pointer(&note->host, ssh_host_free);
    *note = (Note){pid, ssh_host_new(host->name, host->port)};
}

void login_clear(Login *login) {
    g_free(login->target);
    g_free(login->warning);
}

static char *join(SshBytes user, const char *host, guint16 port) {
    g_autofree char *name = ssh_bytes_to_text(user);
    if (!name || !name[0] || user.size > MAX_USER || name[strspn(name, USER_CHARACTERS)])
        return NULL;
    return secret_target_join(name, host, port, NULL);
}

char *destination_target(SshBytes user, const SshHost *host) {
    Address address;
    bool is_address = address_parse(host->name, &address);
    if (!is_address && !net_is_name(host->name))
        return NULL;

    /* On this computer, the port is all that tells one service from another. */
    g_autofree char *name = is_address ? net_address_target(&address, 0) : g_strdup(host->name);
    bool port_goes_without_saying = host->port == SSH_PORT && !g_str_equal(name, NET_LOOPBACK);
    return join(user, name, port_goes_without_saying ? 0 : host->port);
}

/* A hashed name in known_hosts can only be tested, so the broker needs guesses. */

static void guess_announced(Destinations *destinations, pid_t pid, GPtrArray *guesses) {
    HOLD_LOCK(&tables_lock);
    for (guint age = 1; age <= MIN(destinations->count, MAX_NOTES); age++) {
        const Note *note = &destinations->notes[(destinations->count - age) % MAX_NOTES];
        if (note->pid == pid)
            g_ptr_array_add(guesses, ssh_host_new(note->host->name, note->host->port));
    }
}

static void guess_ports(const SshConfig *config, const char *host, guint16 typed_port, GPtrArray *guesses) {
    g_ptr_array_add(guesses, ssh_host_new(host, typed_port ? typed_port : SSH_PORT));
    for (guint i = 0; i < config->ports->len; i++) {
        guint16 port = ssh_port_of(config->ports->pdata[i]);
        if (port)
            g_ptr_array_add(guesses, ssh_host_new(host, port));
    }
}

/* For an ssh that was started by its full path, past the wrapper. */
static void guess_configured(const SshConfig *config, const Peer *peer, GPtrArray *guesses) {
    g_auto(SshDestination) typed = ssh_destination_of((const char *const *)peer->arguments);
    if (typed.host)
        guess_ports(config, typed.host, typed.port, guesses);
    for (guint i = 0; i < config->hosts->len; i++)
        guess_ports(config, config->hosts->pdata[i], typed.port, guesses);
}

static SshHost *find_host(Destinations *destinations, const Inventory *inventory, const Peer *peer, SshBytes key) {
    g_autoptr(GPtrArray) guesses = g_ptr_array_new_with_free_func(ssh_host_free);
    guess_announced(destinations, peer->pid, guesses);
    if (guesses->len == 0)
        guess_configured(inventory->config, peer, guesses);

    g_autoptr(KnownHosts) known = inventory_read_known_hosts(inventory);
    return known_hosts_find(known, key, guesses, g_get_real_time() / G_USEC_PER_SEC);
}

/* The name is made of the host's key, so that a grant for it covers no other host. */
static Login login_to_unknown_host(SshBytes user, SshBytes host_key) {
    g_autoptr(GBytes) plain = ssh_key_without_certificate(host_key);
    g_autofree char *hash = g_compute_checksum_for_bytes(G_CHECKSUM_SHA256, plain);
    g_autofree char *host = g_strdup_printf("unknown-host-%.*s.invalid", KEY_NAME_DIGITS, hash);
    g_autofree char *fingerprint = ssh_key_fingerprint(ssh_bytes_of(plain));
    char *warning =
        g_strdup_printf("This host is in no known_hosts file that the run cannot write. Its key is %s.", fingerprint);
    return (Login){join(user, host, 0), warning};
}

static Login login_to_any_host(SshBytes user) {
    char *warning = g_strdup("This login is bound to no known host: it can go to any host that accepts your keys.");
    return (Login){join(user, ANY_HOST, 0), warning};
}

Login destination_of_login(Destinations *destinations, const Inventory *inventory, const Peer *peer,
                           const AgentRequest *request, SshBytes host_key) {
    if (host_key.size == 0)
        return login_to_any_host(request->user);

    g_autoptr(SshHost) host = find_host(destinations, inventory, peer, host_key);
    char *target = host ? destination_target(request->user, host) : NULL;
    if (target)
        return (Login){target, NULL};

    /* The run may have made this key, and bound another host's session with it. Only the signed login can tell. */
    if (request->host_key.size == 0)
        return login_to_any_host(request->user);
    return login_to_unknown_host(request->user, host_key);
}
