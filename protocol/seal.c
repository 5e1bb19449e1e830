#include "protocol/seal.h"

#include <sodium.h>
#include <string.h>

#define PRIVATE_KEY_START "askfirst-log-key-1:"
#define SEALED_START "1:"
#define HEX_DIGITS "0123456789abcdef"

/* The length of a path or a host's name would often give it away. */
enum { PADDING_BLOCK = 128 };

G_STATIC_ASSERT(SEAL_KEY_SIZE == crypto_box_PUBLICKEYBYTES);
G_STATIC_ASSERT(SEAL_KEY_SIZE == crypto_box_SECRETKEYBYTES);

static void start_sodium(void) {
    if (sodium_init() < 0)
        g_error("libsodium cannot start");
}

static char *key_to_hex(const guint8 bytes[static SEAL_KEY_SIZE]) {
    size_t size = 2 * SEAL_KEY_SIZE + 1;
    return sodium_bin2hex(g_malloc(size), size, bytes, SEAL_KEY_SIZE);
}

static bool key_from_hex(const char *text, guint8 bytes[static SEAL_KEY_SIZE]) {
    size_t size;
    if (sodium_hex2bin(bytes, SEAL_KEY_SIZE, text, strlen(text), NULL, &size, NULL) < 0)
        return false;
    return size == SEAL_KEY_SIZE;
}

KeyId seal_key_id(const PublicKey *key) {
    KeyId id;
    sodium_bin2hex(id.text, sizeof id.text, key->bytes, SEAL_KEY_ID_LENGTH / 2);
    return id;
}

char *public_key_format(const PublicKey *key) {
    return key_to_hex(key->bytes);
}

bool public_key_parse(const char *text, PublicKey *key, GError **error) {
    if (!key_from_hex(text, key->bytes))
        return fail(error, "the log's public key is not %d hex digits", 2 * SEAL_KEY_SIZE);
    return true;
}

PrivateKey *private_key_generate(void) {
    start_sodium();

    PrivateKey *key = g_new(PrivateKey, 1);
    crypto_box_keypair(key->public_key.bytes, key->secret);
    return key;
}

void private_key_free(PrivateKey *key) {
    sodium_memzero(key, sizeof *key);
    g_free(key);
}

char *private_key_format(const PrivateKey *key) {
    g_autofree char *hex = key_to_hex(key->secret);
    return g_strconcat(PRIVATE_KEY_START, hex, NULL);
}

PrivateKey *private_key_parse(const char *text) {
    start_sodium();

    g_autofree char *line = g_strstrip(g_strdup(text));
    if (!g_str_has_prefix(line, PRIVATE_KEY_START))
        return NULL;

    g_autoptr(PrivateKey) key = g_new(PrivateKey, 1);
    if (!key_from_hex(line + strlen(PRIVATE_KEY_START), key->secret))
        return NULL;
    if (crypto_scalarmult_base(key->public_key.bytes, key->secret) < 0)
        return NULL;
    return g_steal_pointer(&key);
}

char *seal_fields(GVariant *fields, const PublicKey *key, GError **error) {
    start_sodium();

    g_autoptr(GVariant) owned = g_variant_ref_sink(fields);
    size_t size = g_variant_get_size(owned);
    g_autofree guint8 *plain = g_malloc(size + PADDING_BLOCK);
    g_variant_store(owned, plain);
    sodium_pad(&size, plain, size, PADDING_BLOCK, size + PADDING_BLOCK);

    g_autofree guint8 *box = g_malloc(size + crypto_box_SEALBYTES);
    if (crypto_box_seal(box, plain, size, key->bytes) < 0) {
        (void)fail(error, "nothing can be sealed to the log's public key");
        return NULL;
    }

    g_autofree char *encoded = g_base64_encode(box, size + crypto_box_SEALBYTES);
    return g_strconcat(SEALED_START, seal_key_id(key).text, ":", encoded, NULL);
}

bool seal_find_key_id(const char *sealed, KeyId *id) {
    if (!g_str_has_prefix(sealed, SEALED_START))
        return false;

    const char *name = sealed + strlen(SEALED_START);
    if (strspn(name, HEX_DIGITS) != SEAL_KEY_ID_LENGTH)
        return false;
    if (name[SEAL_KEY_ID_LENGTH] != ':')
        return false;

    g_strlcpy(id->text, name, sizeof id->text);
    return true;
}

GVariant *seal_open(const char *sealed, const PrivateKey *key) {
    KeyId id;
    if (!seal_find_key_id(sealed, &id))
        return NULL;

    size_t box_size;
    const char *encoded = sealed + strlen(SEALED_START) + SEAL_KEY_ID_LENGTH + 1;
    g_autofree guint8 *box = g_base64_decode(encoded, &box_size);
    if (box_size <= crypto_box_SEALBYTES)
        return NULL;

    size_t size = box_size - crypto_box_SEALBYTES;
    g_autofree guint8 *plain = g_malloc(size);
    if (crypto_box_seal_open(plain, box, box_size, key->public_key.bytes, key->secret) < 0)
        return NULL;
    if (sodium_unpad(&size, plain, size, PADDING_BLOCK) < 0)
        return NULL;

    /* Anyone can seal to a public key, so what comes out is not trusted to be well formed. */
    g_autoptr(GBytes) bytes = g_bytes_new_take(g_steal_pointer(&plain), size);
    return g_variant_ref_sink(g_variant_new_from_bytes(G_VARIANT_TYPE_VARDICT, bytes, FALSE));
}
