/* The log's private keys in the desktop's keyring, which is any Secret Service. It may ask the user to unlock it. */
#pragma once

#include "protocol/seal.h"

/* Each key is an item of its own, so a new one never takes the place of one that older entries need. */
bool keyring_store(const PrivateKey *key, GError **error);

PrivateKey *keyring_find(const KeyId *id, GError **error);
