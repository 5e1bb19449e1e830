/* The log's keys and sealed entries, as they lie on the disk, and what may be sealed inside one. */
#include "protocol/protocol.h"
#include "protocol/seal.h"
#include "tests/fuzz/fuzz.h"

static void check_keys(const char *text) {
    PublicKey public_key;
    if (public_key_parse(text, &public_key, NULL)) {
        g_autofree char *again = public_key_format(&public_key);
        g_assert_cmpint(g_ascii_strcasecmp(again, text), ==, 0);
    }

    g_autoptr(PrivateKey) key = private_key_parse(text);
    if (!key)
        return;

    g_autofree char *line = private_key_format(key);
    g_autoptr(PrivateKey) again = private_key_parse(line);
    g_assert_cmpmem(again, sizeof *again, key, sizeof *key);
}

static void check_round_trip(const char *text, const PrivateKey *key) {
    GVariantBuilder fields = G_VARIANT_BUILDER_INIT(G_VARIANT_TYPE_VARDICT);
    field_bytes(&fields, "target", text);
    g_autofree char *sealed = seal_fields(g_variant_builder_end(&fields), &key->public_key, NULL);

    g_autoptr(GVariant) opened = seal_open(sealed, key);
    g_assert_cmpstr(field_get(opened, "target"), ==, text);
}

int LLVMFuzzerTestOneInput(const guint8 *data, size_t size) {
    static PrivateKey *key;
    if (!key)
        key = private_key_generate();

    g_autofree char *text = fuzz_text(data, size);
    check_keys(text);
    check_round_trip(text, key);

    /* No input can have been sealed to a key that was just made. */
    g_assert_null(seal_open(text, key));
    return 0;
}
