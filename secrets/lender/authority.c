#include "secrets/lender/authority.h"

#include "base/lock.h"
#include "policy/rules/net.h"
#include "secrets/lender/certificate.h"

enum { MAX_NAMES = 4096 };

typedef struct {
    GStrv hosts;
    Identity identity;
} Authority;

/* The lock guards the other three. */
static Lock lock;
static GList *authorities;
static GString *all_as_pem;
static GHashTable *credentials_by_name;

static const Authority *find_authority(const char *host) {
    for (const GList *link = authorities; link; link = link->next) {
        const Authority *authority = link->data;
        for (char **own = authority->hosts; *own; own++)
            if (net_covers(*own, host))
                return authority;
    }
    return NULL;
}

static bool cover(const char *const *hosts) {
    if (!all_as_pem)
        all_as_pem = g_string_new("");

    g_autoptr(GStrvBuilder) builder = g_strv_builder_new();
    for (const char *const *host = hosts; *host; host++)
        if (!find_authority(*host))
            g_strv_builder_add(builder, *host);

    g_auto(GStrv) uncovered = g_strv_builder_end(builder);
    if (!uncovered[0])
        return true;

    g_auto(Identity) identity = {0};
    if (!certificate_make_authority((const char *const *)uncovered, &identity))
        return false;
    if (!certificate_append_pem(&identity, all_as_pem))
        return false;

    Authority authority = {g_steal_pointer(&uncovered), identity};
    identity = (Identity){0};
    authorities = g_list_append(authorities, g_memdup2(&authority, sizeof authority));
    return true;
}

char *authorities_cover(const char *const *hosts) {
    HOLD_LOCK(&lock);
    return cover(hosts) ? g_strdup(all_as_pem->str) : NULL;
}

static gnutls_certificate_credentials_t issue(const char *name) {
    g_autofree char *host = net_parse(name, NULL);
    if (!host || !cover((const char *const[]){host, NULL}))
        return NULL;

    g_auto(Identity) identity = {0};
    if (!certificate_make_server(name, &find_authority(host)->identity, &identity))
        return NULL;

    gnutls_certificate_credentials_t credentials;
    if (gnutls_certificate_allocate_credentials(&credentials) < 0)
        return NULL;
    if (gnutls_certificate_set_x509_key(credentials, &identity.certificate, 1, identity.key) < 0) {
        gnutls_certificate_free_credentials(credentials);
        return NULL;
    }
    return credentials;
}

gnutls_certificate_credentials_t authorities_vouch_for(const char *name) {
    HOLD_LOCK(&lock);
    if (!credentials_by_name)
        credentials_by_name = g_hash_table_new(g_str_hash, g_str_equal);

    gnutls_certificate_credentials_t credentials = g_hash_table_lookup(credentials_by_name, name);
    if (credentials || g_hash_table_size(credentials_by_name) == MAX_NAMES)
        return credentials;

    credentials = issue(name);
    if (credentials)
        g_hash_table_insert(credentials_by_name, g_strdup(name), credentials);
    return credentials;
}
