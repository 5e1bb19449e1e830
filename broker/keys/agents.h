/* Who holds the keys: the user's own agents, and for key files the broker's private one. Nothing here asks. */
#pragma once

#include "broker/keys/inventory.h"

/* The keys that one request of the run can see. */
typedef struct Keyring Keyring;

/* `bind` is a verified session-bind message, or has no bytes. An agent needs it for a key that is tied to hosts. */
Keyring *keyring_new(const Inventory *inventory, SshBytes bind);
void keyring_free(Keyring *keyring);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Keyring, keyring_free)

bool keyring_is_empty(const Keyring *keyring);
bool keyring_has(const Keyring *keyring, SshBytes key);

/* The answer to a list request. A key file that no configuration names is in it only if one of `arguments` does. */
GByteArray *keyring_list(const Keyring *keyring, GStrv arguments);

/* Has the holder of `key`, which the keyring must have, answer a sign request. */
GByteArray *keyring_sign(const Keyring *keyring, SshBytes key, SshBytes request, GError **error);

/* Whether the host's signature in a session-bind message is good, and that of its certificate if it has one. */
bool agents_verify_bind(SshBytes bind);
