/* Makes keys, and the certificates for them. */
#pragma once

#include "base/base.h"

#include <gnutls/x509.h>

typedef struct {
    gnutls_x509_privkey_t key;
    gnutls_x509_crt_t certificate;
} Identity;

void identity_clear(Identity *identity);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Identity, identity_clear)

/* `hosts` are network targets without a port. A constraint cannot help covering the names below a name as well. */
bool certificate_make_authority(const char *const *hosts, Identity *authority);

/* `name` may be an address. */
bool certificate_make_server(const char *name, const Identity *authority, Identity *server);

bool certificate_append_pem(const Identity *identity, GString *text);
