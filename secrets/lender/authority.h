/*
 * The run's certificate authorities. Their keys exist only in this process, and each can vouch only for the hosts that
 * it was made for. So a host that is bound later gets a further one. Any thread may use them.
 */
#pragma once

#include "base/base.h"

#include <gnutls/gnutls.h>

/* Makes an authority for those of the hosts that have none. Returns all authorities so far as PEM, or NULL. */
char *authorities_cover(const char *const *hosts);

/* What to show a client that has connected to this name or address. It lasts as long as the process. NULL on failure.
 */
gnutls_certificate_credentials_t authorities_vouch_for(const char *name);
