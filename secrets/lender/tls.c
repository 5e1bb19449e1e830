#include "secrets/lender/tls.h"

#include "secrets/lender/authority.h"
#include "secrets/lender/channel.h"

#include <gnutls/x509.h>
#include <string.h>

#define HOST_PRIORITIES "-VERS-TLS1.0:-VERS-TLS1.1"

/* These bytes never leave the computer, so the quickest cipher will do. */
#define CLIENT_PRIORITIES                                                                                              \
    "NORMAL:-VERS-TLS1.0:-VERS-TLS1.1:-CIPHER-ALL:+AES-128-GCM:+AES-256-GCM:+CHACHA20-POLY1305:%SERVER_PRECEDENCE"

static GMappedFile *roots_as_pem;

void tls_set_roots(GMappedFile *roots) {
    roots_as_pem = roots;
}

/* Where none can be loaded, no host is verified. */
static gpointer load_roots(gpointer unused G_GNUC_UNUSED) {
    gnutls_certificate_credentials_t credentials;
    if (gnutls_certificate_allocate_credentials(&credentials) < 0)
        return NULL;

    /* One at a time, since GnuTLS drops them all for one that it cannot read. */
    g_autofree char *text = g_strndup(g_mapped_file_get_contents(roots_as_pem), g_mapped_file_get_length(roots_as_pem));
    g_auto(GStrv) blocks = g_strsplit(text ? text : "", "\n\n", -1);
    for (char **block = blocks; *block; block++) {
        gnutls_datum_t pem = {(guint8 *)*block, strlen(*block)};
        gnutls_certificate_set_x509_trust_mem(credentials, &pem, GNUTLS_X509_FMT_PEM);
    }
    return credentials;
}

static int offer_http(gnutls_session_t tls) {
    gnutls_datum_t protocol = {(guint8 *)"http/1.1", strlen("http/1.1")};
    return gnutls_alpn_set_protocols(tls, &protocol, 1, 0);
}

static bool configure_for_host(gnutls_session_t tls, const char *name) {
    static GOnce roots = G_ONCE_INIT;
    gnutls_certificate_credentials_t credentials = g_once(&roots, load_roots, NULL);
    if (!credentials || gnutls_credentials_set(tls, GNUTLS_CRD_CERTIFICATE, credentials) < 0)
        return false;
    if (gnutls_set_default_priority_append(tls, HOST_PRIORITIES, NULL, 0) < 0 || offer_http(tls) < 0)
        return false;
    return g_hostname_is_ip_address(name) || gnutls_server_name_set(tls, GNUTLS_NAME_DNS, name, strlen(name)) >= 0;
}

static bool refuse_certificate(gnutls_session_t tls, const char *name, GError **error) {
    gnutls_datum_t why = {0};
    gnutls_certificate_verification_status_print(gnutls_session_get_verify_cert_status(tls), GNUTLS_CRT_X509, &why, 0);
    (void)refuse_with(error, HTTP_BAD_GATEWAY,
                      "the certificate of %s does not verify, so nothing was sent. %sIf its issuer is the user's own, "
                      "they can name it in SSL_CERT_FILE before they start the run.",
                      name, why.data ? (const char *)why.data : "");
    gnutls_free(why.data);
    return false;
}

bool tls_greet_host(Stream *host, const char *name, GError **error) {
    gnutls_session_t tls = NULL;
    if (gnutls_init(&tls, GNUTLS_CLIENT | GNUTLS_NONBLOCK) < 0)
        return refuse_with(error, HTTP_BAD_GATEWAY, "TLS cannot be started");
    if (!configure_for_host(tls, name)) {
        gnutls_deinit(tls);
        return refuse_with(error, HTTP_BAD_GATEWAY, "TLS cannot be set up for %s", name);
    }

    /* GnuTLS keeps the pointer, and uses it only during the handshake. */
    gnutls_typed_vdata_st checks[] = {
        {.type = GNUTLS_DT_DNS_HOSTNAME, .data = (guint8 *)name},
        {.type = GNUTLS_DT_KEY_PURPOSE_OID, .data = (guint8 *)GNUTLS_KP_TLS_WWW_SERVER},
    };
    gnutls_session_set_verify_cert2(tls, checks, G_N_ELEMENTS(checks), 0);

    int result = stream_start_tls(host, tls);
    if (result == GNUTLS_E_CERTIFICATE_VERIFICATION_ERROR)
        return refuse_certificate(tls, name, error);
    if (result < 0)
        return refuse_with(error, HTTP_BAD_GATEWAY, "TLS with %s failed: %s", name, gnutls_strerror(result));
    return true;
}

static bool configure_for_client(gnutls_session_t tls, const char *name) {
    gnutls_certificate_credentials_t credentials = authorities_vouch_for(name);
    if (!credentials || gnutls_credentials_set(tls, GNUTLS_CRD_CERTIFICATE, credentials) < 0)
        return false;
    return gnutls_priority_set_direct(tls, CLIENT_PRIORITIES, NULL) >= 0 && offer_http(tls) >= 0;
}

Welcome tls_welcome_client(Stream *client, const char *name) {
    gnutls_session_t tls = NULL;
    if (gnutls_init(&tls, GNUTLS_SERVER | GNUTLS_NONBLOCK | GNUTLS_NO_TICKETS) < 0)
        return WELCOME_FAILED;
    if (!configure_for_client(tls, name)) {
        gnutls_deinit(tls);
        return WELCOME_FAILED;
    }

    /* OpenSSL sends its alert in plain text, where TLS 1.3 has it encrypted. */
    int result = stream_start_tls(client, tls);
    if (result == GNUTLS_E_FATAL_ALERT_RECEIVED || result == GNUTLS_E_DECRYPTION_FAILED)
        return WELCOME_DISTRUSTED;
    return result < 0 ? WELCOME_FAILED : WELCOME_DONE;
}
