#include "ui/unseal/keyring.h"

#include "base/places.h"

#include <libsecret/secret.h>

static const SecretSchema schema = {
    .name = "org.askfirst.LogKey",
    .attributes = {{"id", SECRET_SCHEMA_ATTRIBUTE_STRING}},
};

/* Without an address, GLib would start a bus of its own, and a keyring on that. */
static bool check_bus(GError **error) {
    g_autofree char *bus = places_session_bus();
    if (!bus)
        return fail(error, "no keyring can be reached without a session bus");
    return true;
}

PrivateKey *keyring_find(const KeyId *id, GError **error) {
    if (!check_bus(error))
        return NULL;

    g_autoptr(GError) failure = NULL;
    char *text = secret_password_lookup_sync(&schema, NULL, &failure, "id", id->text, NULL);
    if (failure) {
        (void)fail(error, "no keyring answers (%s)", failure->message);
        return NULL;
    }
    if (!text) {
        (void)fail(error, "the keyring is locked or does not have it");
        return NULL;
    }

    PrivateKey *key = private_key_parse(text);
    secret_password_free(text);
    if (!key)
        (void)fail(error, "the keyring's copy is damaged");
    return key;
}

bool keyring_store(const PrivateKey *key, GError **error) {
    if (!check_bus(error))
        return false;

    KeyId id = seal_key_id(&key->public_key);
    g_autofree char *label = g_strconcat("askfirst log key ", id.text, NULL);
    g_autofree char *text = private_key_format(key);
    if (!secret_password_store_sync(&schema, SECRET_COLLECTION_DEFAULT, label, text, NULL, error, "id", id.text, NULL))
        return false;

    g_autoptr(PrivateKey) stored = keyring_find(&id, error);
    return stored != NULL;
}
