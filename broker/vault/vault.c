#include "broker/vault/vault.h"

#include "broker/kernel/locks.h"
#include "broker/vault/stand_in_key.h"
#include "policy/rules/secret_target.h"
#include "secrets/stand_in.h"

#include <string.h>

typedef struct {
    Secret secret;
    SecretFetch fetch; /* NULL where the value was given */
    void *data;

    /* tables_lock guards these. */
    Credential credential; /* Its value is NULL until it has been fetched. */
    bool is_being_fetched;
} Entry;

struct Vault {
    char *owner; /* the agent and the project */
    GBytes *key;

    /* tables_lock guards these. */
    GPtrArray *entries;
    GHashTable *by_identity;
    GCond has_fetched;
};

static void wipe(char **text) {
    if (*text)
        explicit_bzero(*text, strlen(*text));
    g_clear_pointer(text, g_free);
}

void credential_clear(Credential *credential) {
    wipe(&credential->user);
    wipe(&credential->value);
}

static Credential credential_copy(const Credential *credential) {
    return (Credential){g_strdup(credential->user), g_strdup(credential->value)};
}

Vault *vault_new(const char *agent, const char *project) {
    Vault *vault = g_new0(Vault, 1);
    vault->owner = g_strjoin("\n", agent, project, NULL);
    vault->entries = g_ptr_array_new();
    vault->by_identity = g_hash_table_new(g_str_hash, g_str_equal);
    return vault;
}

static GBytes *key_of(Vault *vault) {
    if (g_once_init_enter(&vault->key))
        g_once_init_leave(&vault->key, stand_in_key_load());
    return vault->key;
}

static char *label_of(const Vault *vault, const char *name, const char *source, const char *const *hosts) {
    return g_strjoin("\n", vault->owner, name, source, hosts ? hosts[0] : NULL, NULL);
}

char *vault_stand_in(Vault *vault, const char *name, const char *source, const char *value) {
    g_autofree char *label = label_of(vault, name, source, NULL);
    return stand_in_make(key_of(vault), label, value);
}

bool vault_is_stand_in(Vault *vault, const char *name, const char *source, const char *host, const char *text) {
    g_autofree char *label = label_of(vault, name, source, (const char *[]){host, NULL});
    return stand_in_is_of(key_of(vault), label, text);
}

/* Takes `identity` and `stand_in`. The caller holds the lock. */
static Entry *find_or_add(Vault *vault, char *identity, Secret secret) {
    Entry *entry = g_hash_table_lookup(vault->by_identity, identity);
    if (entry) {
        g_free(identity);
        g_free(secret.stand_in);
        return entry;
    }

    entry = g_new0(Entry, 1);
    entry->secret = (Secret){
        .name = g_strdup(secret.name),
        .source = g_strdup(secret.source),
        .stand_in = secret.stand_in,
        .hosts = g_strdupv(secret.hosts),
    };
    g_ptr_array_add(vault->entries, entry);
    g_hash_table_insert(vault->by_identity, identity, entry);
    return entry;
}

static const Secret *add(Vault *vault, Secret secret, const char *shape, SecretFetch fetch, void *data) {
    g_autofree char *label = label_of(vault, secret.name, secret.source, (const char *const *)secret.hosts);
    secret.stand_in = stand_in_make(key_of(vault), label, shape);
    char *identity = g_strjoin("\n", secret.stand_in, label, NULL);

    HOLD_LOCK(&tables_lock);
    Entry *entry = find_or_add(vault, identity, secret);
    entry->fetch = fetch;
    entry->data = data;
    if (!fetch) {
        credential_clear(&entry->credential);
        entry->credential.value = g_strdup(shape);
    }
    return &entry->secret;
}

const Secret *vault_add(Vault *vault, const char *name, const char *source, const char *value,
                        const char *const *hosts) {
    return add(vault, (Secret){.name = (char *)name, .source = (char *)source, .hosts = (GStrv)hosts}, value, NULL,
               NULL);
}

const Secret *vault_add_deferred(Vault *vault, const char *name, const char *source, const char *example,
                                 const char *const *hosts, SecretFetch fetch, void *data) {
    return add(vault, (Secret){.name = (char *)name, .source = (char *)source, .hosts = (GStrv)hosts}, example, fetch,
               data);
}

void vault_mark_claimed(const Secret *secret) {
    ((Entry *)secret)->secret.is_claimed = true;
}

GPtrArray *vault_list(Vault *vault) {
    HOLD_LOCK(&tables_lock);
    return g_ptr_array_copy(vault->entries, NULL, NULL);
}

/* Fetching */

/* False if there is no value yet; this thread then has to fetch it. So a password manager asks the user only once. */
static bool copy_or_begin_fetch(Vault *vault, Entry *entry, Credential *credential) {
    HOLD_LOCK(&tables_lock);
    while (entry->is_being_fetched)
        lock_wait(&tables_lock, &vault->has_fetched);

    *credential = credential_copy(&entry->credential);
    entry->is_being_fetched = !credential->value;
    return !entry->is_being_fetched;
}

bool vault_fetch(Vault *vault, const Secret *secret, Credential *credential, GError **error) {
    Entry *entry = (Entry *)secret;
    if (copy_or_begin_fetch(vault, entry, credential))
        return true;

    bool is_fetched = entry->fetch(secret, entry->data, credential, error);
    if (!is_fetched)
        g_prefix_error(error, "the secret %s cannot be had from %s: ", secret->name, secret->source);

    HOLD_LOCK(&tables_lock);
    if (is_fetched)
        entry->credential = credential_copy(credential);
    entry->is_being_fetched = false;
    g_cond_broadcast(&vault->has_fetched);
    return is_fetched;
}

void vault_forget(Vault *vault G_GNUC_UNUSED, const Secret *secret) {
    Entry *entry = (Entry *)secret;
    HOLD_LOCK(&tables_lock);
    if (entry->fetch)
        credential_clear(&entry->credential);
}

/* Bindings */

SecretHome secret_home(const Secret *secret, const char *endpoint) {
    if (!secret->hosts)
        return HOME_UNNAMED;

    for (char **host = secret->hosts; *host; host++)
        if (net_covers(*host, endpoint))
            return secret->is_claimed ? HOME_CLAIMED : HOME_HERE;
    return HOME_ELSEWHERE;
}

static void binding_free(gpointer data) {
    Binding *binding = data;
    g_free(binding->endpoint);
    g_free(binding);
}

typedef struct {
    GPtrArray *all;
    GHashTable *seen; /* a set of "SECRET ENDPOINT", with the secret's address */
} Bindings;

static void add_binding(const Bindings *bindings, const Secret *secret, const char *endpoint) {
    if (!g_hash_table_add(bindings->seen, g_strdup_printf("%p %s", (const void *)secret, endpoint)))
        return;

    Binding binding = {secret, g_strdup(endpoint)};
    g_ptr_array_add(bindings->all, g_memdup2(&binding, sizeof binding));
}

/* `endpoint` is a rule's. With a secret that has hosts of its own, the narrower of the two holds. */
static void add_bindings(const Bindings *bindings, const Secret *secret, const char *endpoint) {
    g_autofree char *host = net_host(endpoint, NULL);
    if (!secret->hosts && !g_str_equal(host, SECRET_OWN_HOSTS))
        add_binding(bindings, secret, endpoint);

    for (char **own = secret->hosts; own && *own; own++) {
        if (net_covers(endpoint, *own))
            add_binding(bindings, secret, *own);
        else if (net_covers(*own, endpoint))
            add_binding(bindings, secret, endpoint);
    }
}

/* From each name to an array of the secrets that have it. */
static GHashTable *group_by_name(const GPtrArray *secrets) {
    GHashTable *groups = g_hash_table_new_full(g_str_hash, g_str_equal, NULL, (GDestroyNotify)g_ptr_array_unref);
    for (guint i = 0; i < secrets->len; i++) {
        Secret *secret = secrets->pdata[i];
        if (!g_hash_table_contains(groups, secret->name))
            g_hash_table_insert(groups, secret->name, g_ptr_array_new());
        g_ptr_array_add(g_hash_table_lookup(groups, secret->name), secret);
    }
    return groups;
}

GPtrArray *vault_bindings(Vault *vault, const Policy *policy) {
    GPtrArray *bindings = g_ptr_array_new_with_free_func(binding_free);
    g_autoptr(GPtrArray) secrets = vault_list(vault);
    if (secrets->len == 0)
        return bindings;

    g_autoptr(GHashTable) by_name = group_by_name(secrets);
    g_autoptr(GHashTable) seen = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    g_autoptr(GPtrArray) rules = policy_rules(policy);
    gint64 now = g_get_real_time();
    for (guint i = 0; i < rules->len; i++) {
        const Rule *rule = rules->pdata[i];
        if (!judge_rule_binds(rule, now))
            continue;

        g_auto(SecretTarget) target = secret_target_split(rule->target);
        const GPtrArray *named = target.name ? g_hash_table_lookup(by_name, target.name) : NULL;
        for (guint j = 0; named && j < named->len; j++)
            add_bindings(&(Bindings){bindings, seen}, named->pdata[j], target.endpoint);
    }
    return bindings;
}
