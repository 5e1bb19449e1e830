#include "secrets/lender/certificate.h"

#include "policy/rules/net.h"

#include <gnutls/crypto.h>
#include <gnutls/x509-ext.h>
#include <string.h>
#include <time.h>

#define ORGANIZATION "askfirst"

enum { DAY = 24 * 60 * 60, LIFETIME = 365 * DAY, X509_VERSION = 3, SERIAL_SIZE = 16, MAX_KEY_ID = 64 };

typedef gnutls_x509_name_constraints_t Constraints;
G_DEFINE_AUTO_CLEANUP_FREE_FUNC(Constraints, gnutls_x509_name_constraints_deinit, NULL)

void identity_clear(Identity *identity) {
    g_clear_pointer(&identity->certificate, gnutls_x509_crt_deinit);
    g_clear_pointer(&identity->key, gnutls_x509_privkey_deinit);
}

/* What every certificate has */

static bool set_key(Identity *identity) {
    if (gnutls_x509_privkey_init(&identity->key) < 0)
        return false;

    unsigned curve = GNUTLS_CURVE_TO_BITS(GNUTLS_ECC_CURVE_SECP256R1);
    if (gnutls_x509_privkey_generate(identity->key, GNUTLS_PK_ECDSA, curve, 0) < 0)
        return false;
    return gnutls_x509_crt_set_key(identity->certificate, identity->key) >= 0;
}

static bool set_serial(gnutls_x509_crt_t certificate) {
    /* The first byte keeps the number positive, and its encoding the shortest. */
    guint8 serial[SERIAL_SIZE] = {1};
    if (gnutls_rnd(GNUTLS_RND_NONCE, serial + 1, sizeof serial - 1) < 0)
        return false;
    return gnutls_x509_crt_set_serial(certificate, serial, sizeof serial) >= 0;
}

static bool set_name_part(gnutls_x509_crt_t certificate, const char *oid, const char *text) {
    return gnutls_x509_crt_set_dn_by_oid(certificate, oid, 0, text, strlen(text)) >= 0;
}

static bool begin(Identity *identity) {
    if (gnutls_x509_crt_init(&identity->certificate) < 0)
        return false;

    gnutls_x509_crt_t certificate = identity->certificate;
    if (gnutls_x509_crt_set_version(certificate, X509_VERSION) < 0)
        return false;
    if (gnutls_x509_crt_set_activation_time(certificate, time(NULL) - DAY) < 0)
        return false;
    if (gnutls_x509_crt_set_expiration_time(certificate, time(NULL) + LIFETIME) < 0)
        return false;
    if (!set_name_part(certificate, GNUTLS_OID_X520_ORGANIZATION_NAME, ORGANIZATION))
        return false;
    return set_serial(certificate) && set_key(identity);
}

static bool sign(const Identity *subject, const Identity *issuer) {
    guint8 id[MAX_KEY_ID];
    size_t size = sizeof id;
    if (gnutls_x509_privkey_get_key_id(issuer->key, 0, id, &size) < 0)
        return false;
    if (subject == issuer && gnutls_x509_crt_set_subject_key_id(subject->certificate, id, size) < 0)
        return false;
    if (gnutls_x509_crt_set_authority_key_id(subject->certificate, id, size) < 0)
        return false;
    return gnutls_x509_crt_sign2(subject->certificate, issuer->certificate, issuer->key, GNUTLS_DIG_SHA256, 0) >= 0;
}

/* Name constraints */

typedef int (*AddConstraint)(Constraints constraints, gnutls_x509_subject_alt_name_t type, const gnutls_datum_t *name);

static bool add_range(Constraints constraints, AddConstraint add, const char *cidr) {
    gnutls_datum_t range;
    if (gnutls_x509_cidr_to_rfc5280(cidr, &range) < 0)
        return false;

    int result = add(constraints, GNUTLS_SAN_IPADDRESS, &range);
    gnutls_free(range.data);
    return result >= 0;
}

static bool permit_range(Constraints constraints, const char *cidr) {
    return add_range(constraints, gnutls_x509_name_constraints_add_permitted, cidr);
}

static bool exclude_range(Constraints constraints, const char *cidr) {
    return add_range(constraints, gnutls_x509_name_constraints_add_excluded, cidr);
}

static bool permit_name(Constraints constraints, const char *name) {
    gnutls_datum_t text = {(guint8 *)name, strlen(name)};
    return gnutls_x509_name_constraints_add_permitted(constraints, GNUTLS_SAN_DNSNAME, &text) >= 0;
}

static bool permit_host(Constraints constraints, const char *host, bool *has_address) {
    if (g_str_equal(host, NET_LOOPBACK)) {
        *has_address = true;
        return permit_name(constraints, host) && permit_range(constraints, "127.0.0.0/8") &&
               permit_range(constraints, "::1/128");
    }
    if (!g_hostname_is_ip_address(host))
        return permit_name(constraints, g_str_has_prefix(host, "*.") ? host + strlen("*.") : host);

    *has_address = true;
    g_autofree char *cidr = g_strconcat(host, strchr(host, ':') ? "/128" : "/32", NULL);
    return permit_range(constraints, cidr);
}

/* A type of name of which the constraints say nothing would be free, so they speak of both. */
static bool constrain(gnutls_x509_crt_t certificate, const char *const *hosts) {
    g_auto(Constraints) constraints = NULL;
    if (gnutls_x509_name_constraints_init(&constraints) < 0 || !permit_name(constraints, "invalid"))
        return false;

    bool has_address = false;
    for (const char *const *host = hosts; *host; host++)
        if (!permit_host(constraints, *host, &has_address))
            return false;

    if (!has_address && !(exclude_range(constraints, "0.0.0.0/0") && exclude_range(constraints, "::/0")))
        return false;
    return gnutls_x509_crt_set_name_constraints(certificate, constraints, true) >= 0;
}

/* The two kinds */

bool certificate_make_authority(const char *const *hosts, Identity *authority) {
    if (!begin(authority))
        return false;

    /* Clients find an issuer by its name, so no two may share one. */
    gnutls_x509_crt_t certificate = authority->certificate;
    g_autofree char *id = g_uuid_string_random();
    g_autofree char *name = g_strconcat("askfirst lender ", id, NULL);
    if (!set_name_part(certificate, GNUTLS_OID_X520_COMMON_NAME, name))
        return false;
    if (gnutls_x509_crt_set_basic_constraints(certificate, true, 0) < 0)
        return false;
    if (gnutls_x509_crt_set_key_usage(certificate, GNUTLS_KEY_KEY_CERT_SIGN) < 0)
        return false;
    return constrain(certificate, hosts) && sign(authority, authority);
}

static bool set_server_name(gnutls_x509_crt_t certificate, const char *name) {
    Address address;
    if (!address_parse(name, &address))
        return gnutls_x509_crt_set_subject_alt_name(certificate, GNUTLS_SAN_DNSNAME, name, strlen(name), 0) >= 0;

    size_t size = IN6_IS_ADDR_V4MAPPED(&address) ? sizeof(struct in_addr) : sizeof address;
    const guint8 *bytes = address.s6_addr + sizeof address - size;
    return gnutls_x509_crt_set_subject_alt_name(certificate, GNUTLS_SAN_IPADDRESS, bytes, size, 0) >= 0;
}

bool certificate_make_server(const char *name, const Identity *authority, Identity *server) {
    if (!begin(server))
        return false;

    /* Some clients want a common name, and some hold it against the constraints unless it is this one. */
    gnutls_x509_crt_t certificate = server->certificate;
    if (!set_name_part(certificate, GNUTLS_OID_X520_COMMON_NAME, "askfirst.invalid"))
        return false;
    if (gnutls_x509_crt_set_basic_constraints(certificate, false, -1) < 0)
        return false;
    if (gnutls_x509_crt_set_key_usage(certificate, GNUTLS_KEY_DIGITAL_SIGNATURE) < 0)
        return false;
    if (gnutls_x509_crt_set_key_purpose_oid(certificate, GNUTLS_KP_TLS_WWW_SERVER, false) < 0)
        return false;
    return set_server_name(certificate, name) && sign(server, authority);
}

bool certificate_append_pem(const Identity *identity, GString *text) {
    gnutls_datum_t pem;
    if (gnutls_x509_crt_export2(identity->certificate, GNUTLS_X509_FMT_PEM, &pem) < 0)
        return false;

    g_string_append_len(text, (const char *)pem.data, pem.size);
    gnutls_free(pem.data);
    return true;
}
