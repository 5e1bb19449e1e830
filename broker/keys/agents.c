#include "broker/keys/agents.h"

#include "base/disk.h"
#include "broker/keys/private_agent.h"
#include "secrets/ssh/message.h"
#include "secrets/ssh/public_key.h"

#include <fcntl.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/un.h>

typedef struct {
    GBytes *key;
    char *comment;
    const char *agent;   /* the socket of the user's agent that has it, or else: */
    const KeyFile *file; /* owned by the inventory */
} Identity;

struct Keyring {
    const Inventory *inventory;
    SshBytes bind;
    GPtrArray *identities;
};

/* Talking to an agent */

/* Each request gets a connection of its own. NULL if the agent is not there. */
static GByteArray *ask_pinned(int pin, SshBytes bind, SshBytes request) {
    struct sockaddr_un address = {.sun_family = AF_UNIX};
    g_strlcpy(address.sun_path, path_of_fd(pin).text, sizeof address.sun_path);
    AUTO_FD int agent = socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0);
    if (pin < 0 || connect(agent, (const struct sockaddr *)&address, sizeof address) < 0)
        return NULL;

    /* An agent that does not know the extension refuses it, and goes on. */
    if (bind.size > 0) {
        g_autoptr(GByteArray) reply = ssh_exchange(agent, bind);
        if (!reply)
            return NULL;
    }
    return ssh_exchange(agent, request);
}

static GByteArray *ask_users_agent(const Keyring *keyring, const char *path, SshBytes request) {
    AUTO_FD int pin = open(path, O_PATH | O_CLOEXEC);
    return ask_pinned(pin, keyring->bind, request);
}

static GByteArray *ask_private_agent(SshBytes request) {
    return ask_pinned(private_agent_pin(), (SshBytes){0}, request);
}

static bool is_reply(const GByteArray *reply, guint8 number) {
    return reply && reply->data[0] == number;
}

bool agents_verify_bind(SshBytes bind) {
    g_autoptr(GByteArray) reply = ask_private_agent(bind);
    return is_reply(reply, AGENT_SUCCESS);
}

/* Listing */

static void identity_free(gpointer data) {
    Identity *identity = data;
    g_bytes_unref(identity->key);
    g_free(identity->comment);
    g_free(identity);
}

static const Identity *find_identity(const Keyring *keyring, SshBytes key) {
    for (guint i = 0; i < keyring->identities->len; i++) {
        const Identity *identity = keyring->identities->pdata[i];
        if (ssh_bytes_equal(ssh_bytes_of(identity->key), key))
            return identity;
    }
    return NULL;
}

static void add_identity(Keyring *keyring, SshBytes key, SshBytes comment, const char *agent, const KeyFile *file) {
    if (find_identity(keyring, key))
        return;

    Identity *identity = g_new(Identity, 1);
    *identity = (Identity){g_bytes_new(key.data, key.size), ssh_bytes_to_text(comment), agent, file};
    g_ptr_array_add(keyring->identities, identity);
}

static void add_keys_of_agent(Keyring *keyring, const char *agent) {
    if (!agent || !g_path_is_absolute(agent) || !inventory_trusts(keyring->inventory, agent))
        return;

    g_autoptr(GByteArray) reply = ask_users_agent(keyring, agent, (SshBytes){&(guint8){AGENT_LIST}, 1});
    if (!is_reply(reply, AGENT_LIST_ANSWER))
        return;

    SshReader reader = {.rest = ssh_bytes_of_array(reply)};
    ssh_take_byte(&reader);
    for (guint32 left = ssh_take_u32(&reader); left > 0; left--) {
        SshBytes key = ssh_take_string(&reader);
        SshBytes comment = ssh_take_string(&reader);
        if (reader.has_failed)
            return;
        add_identity(keyring, key, comment, agent, NULL);
    }
}

Keyring *keyring_new(const Inventory *inventory, SshBytes bind) {
    Keyring *keyring = g_new(Keyring, 1);
    *keyring = (Keyring){inventory, bind, g_ptr_array_new_with_free_func(identity_free)};

    for (guint i = 0; i < inventory->config->agents->len; i++)
        add_keys_of_agent(keyring, inventory->config->agents->pdata[i]);
    add_keys_of_agent(keyring, g_getenv("SSH_AUTH_SOCK"));

    for (guint i = 0; i < inventory->keys->len; i++) {
        const KeyFile *file = inventory->keys->pdata[i];
        if (file->public_half)
            add_identity(keyring, ssh_bytes_of(file->public_half), ssh_bytes_of_text(file->path), NULL, file);
    }
    return keyring;
}

void keyring_free(Keyring *keyring) {
    g_ptr_array_unref(keyring->identities);
    g_free(keyring);
}

bool keyring_is_empty(const Keyring *keyring) {
    return keyring->identities->len == 0;
}

bool keyring_has(const Keyring *keyring, SshBytes key) {
    return find_identity(keyring, key) != NULL;
}

/* ssh offers a host every key that is listed, and a host allows only a few tries. */
static bool is_listed(const Identity *identity, GStrv arguments) {
    if (!identity->file || identity->file->is_configured)
        return true;

    const char *name = strrchr(identity->file->path, '/');
    for (char **argument = arguments; *argument; argument++)
        if (strstr(*argument, name))
            return true;
    return false;
}

GByteArray *keyring_list(const Keyring *keyring, GStrv arguments) {
    g_autoptr(GByteArray) entries = g_byte_array_new();
    guint32 count = 0;
    for (guint i = 0; i < keyring->identities->len; i++) {
        const Identity *identity = keyring->identities->pdata[i];
        if (!is_listed(identity, arguments))
            continue;

        ssh_put_string(entries, ssh_bytes_of(identity->key));
        ssh_put_string(entries, ssh_bytes_of_text(identity->comment ? identity->comment : ""));
        count++;
    }

    GByteArray *answer = g_byte_array_new();
    ssh_put_byte(answer, AGENT_LIST_ANSWER);
    ssh_put_u32(answer, count);
    return g_byte_array_append(answer, entries->data, entries->len);
}

/* Signing */

/* The private agent keeps a key until the run ends, so its passphrase is asked for once. */
static GByteArray *sign_with_file(const Keyring *keyring, const KeyFile *file, SshBytes request, GError **error) {
    g_autoptr(GByteArray) first_try = ask_private_agent(request);
    if (is_reply(first_try, AGENT_SIGN_ANSWER))
        return g_steal_pointer(&first_try);
    if (!private_agent_add(keyring->inventory, file->path, error))
        return NULL;

    g_autoptr(GByteArray) reply = ask_private_agent(request);
    if (is_reply(reply, AGENT_SIGN_ANSWER))
        return g_steal_pointer(&reply);

    (void)fail(error, "ssh-agent did not sign with the key %s; check that its .pub file belongs to it", file->path);
    return NULL;
}

GByteArray *keyring_sign(const Keyring *keyring, SshBytes key, SshBytes request, GError **error) {
    const Identity *identity = find_identity(keyring, key);
    if (identity->file)
        return sign_with_file(keyring, identity->file, request, error);

    g_autoptr(GByteArray) reply = ask_users_agent(keyring, identity->agent, request);
    if (is_reply(reply, AGENT_SIGN_ANSWER))
        return g_steal_pointer(&reply);

    g_autofree char *fingerprint = ssh_key_fingerprint(key);
    (void)fail(error, "your ssh agent at %s did not sign with the key %s", identity->agent, fingerprint);
    return NULL;
}
