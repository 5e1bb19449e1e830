#include "ui/cli/log_encrypt.h"

#include "protocol/wording/words.h"
#include "ui/cli/manager.h"
#include "ui/unseal/key_file.h"
#include "ui/unseal/keyring.h"

#include <stdio.h>
#include <string.h>

/* The key that the daemon seals new entries to. */
typedef struct {
    bool is_set;
    PublicKey key;
} Current;

/* A key that is damaged counts as none, so that a new one can replace it. */
static bool read_current(Current *current, GError **error) {
    g_autoptr(GVariant) reply = manager_call("GetLogKey", NULL, error);
    if (!reply)
        return false;

    const char *text;
    g_variant_get(reply, "(&s)", &text);
    current->is_set = public_key_parse(text, &current->key, NULL);
    return true;
}

static bool set_current(const PublicKey *key, GError **error) {
    g_autofree char *text = key ? public_key_format(key) : g_strdup("");
    g_autoptr(GVariant) reply = manager_call("SetLogKey", g_variant_new("(s)", text), error);
    return reply != NULL;
}

static PrivateKey *key_in_file(const char *path, GError **error) {
    if (g_file_test(path, G_FILE_TEST_EXISTS))
        return key_file_read(path, error);

    g_autoptr(PrivateKey) key = private_key_generate();
    if (!key_file_create(path, key, error))
        return NULL;
    return g_steal_pointer(&key);
}

static PrivateKey *key_in_keyring(const Current *current, GError **error) {
    if (current->is_set) {
        KeyId id = seal_key_id(&current->key);
        PrivateKey *kept = keyring_find(&id, NULL);
        if (kept)
            return kept;
    }

    g_autoptr(PrivateKey) key = private_key_generate();
    g_autoptr(GError) failure = NULL;
    if (keyring_store(key, &failure))
        return g_steal_pointer(&key);

    (void)fail(error, "nothing has changed, since the key could not be stored: %s; keep it in a file with --key FILE",
               failure->message);
    return NULL;
}

bool log_start_encrypting(const char *key_file, GError **error) {
    Current current;
    if (!read_current(&current, error))
        return false;

    /* The private key is safely stored before any entry needs it. */
    g_autoptr(PrivateKey) key = key_file ? key_in_file(key_file, error) : key_in_keyring(&current, error);
    if (!key)
        return false;
    if (key_file && !key_file_protect(key_file, error))
        return false;

    KeyId id = seal_key_id(&key->public_key);
    g_autofree char *place = key_file ? words_visible(key_file) : g_strdup("your keyring");
    if (!set_current(&key->public_key, error))
        return false;

    if (current.is_set && memcmp(&current.key, &key->public_key, sizeof current.key) == 0) {
        printf("The log is already encrypted with the key %s, which is in %s.\n", id.text, place);
        return true;
    }

    printf("New log entries are encrypted with the key %s, which is in %s. Nothing else can open them.\n", id.text,
           place);
    if (current.is_set)
        printf("Earlier entries still need the key %s.\n", seal_key_id(&current.key).text);
    else
        puts("Earlier entries, the grants and the undo data stay as they are.");
    return true;
}

bool log_stop_encrypting(GError **error) {
    Current current;
    if (!read_current(&current, error))
        return false;

    if (!set_current(NULL, error))
        return false;

    puts("New log entries are not encrypted.");
    if (current.is_set)
        printf("Earlier entries still need the key %s.\n", seal_key_id(&current.key).text);
    return true;
}
