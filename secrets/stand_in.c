#include "secrets/stand_in.h"

#include <string.h>

#define LETTERS_AND_DIGITS G_CSET_A_2_Z G_CSET_a_2_z G_CSET_DIGITS
#define JWT_PREFIX "eyJ"

enum { BLOCK_SIZE = 32, MAX_PADDING = 2, SHORTEST_RECOGNISED = 8 };

/* Of two that start alike, the longer comes first. */
static const char *const prefixes[] = {
    "AIza",  "AKIA",     "ASIA",        "cio",    "dckr_pat_",     JWT_PREFIX,      "gho_",    "ghp_",      "ghr_",
    "ghs_",  "ghu_",     "github_pat_", "glpat-", "gsk_",          "hf_",           "npm_",    "pk_live_",  "pk_test_",
    "pypi-", "rk_live_", "rk_test_",    "SG.",    "sk-ant-api03-", "sk-ant-oat01-", "sk-ant-", "sk-or-v1-", "sk-proj-",
    "sk-",   "sk_live_", "sk_test_",    "whsec_", "xai-",          "xapp-",         "xoxb-",   "xoxp-",
};

/* From the narrowest. A value that fits none, such as a password, gets letters and digits, which need no quoting. */
static const char *const alphabets[] = {
    G_CSET_DIGITS,
    G_CSET_DIGITS "abcdef",
    G_CSET_DIGITS "ABCDEF",
    G_CSET_DIGITS G_CSET_A_2_Z,
    G_CSET_DIGITS G_CSET_a_2_z,
    LETTERS_AND_DIGITS,
};

static size_t prefix_length(const char *value) {
    for (size_t i = 0; i < G_N_ELEMENTS(prefixes); i++)
        if (g_str_has_prefix(value, prefixes[i]) && strlen(value) > 2 * strlen(prefixes[i]))
            return strlen(prefixes[i]);
    return 0;
}

/* Where a character only gives the value its form: a UUID's dashes, a JWT's dots, the padding of base64. */
static bool is_structure(const char *value, size_t index) {
    const char *rest = value + index;
    if (*rest == '-')
        return g_uuid_string_is_valid(value);
    if (*rest == '.')
        return g_str_has_prefix(value, JWT_PREFIX);
    if (*rest != '=' || strnlen(rest, MAX_PADDING + 1) > MAX_PADDING)
        return false;
    return strlen(value) % 4 == 0 && !rest[strspn(rest, "=")];
}

static bool fits(const char *value, size_t start, const char *alphabet) {
    for (size_t i = start; value[i]; i++)
        if (!strchr(alphabet, value[i]) && !is_structure(value, i))
            return false;
    return true;
}

static const char *alphabet_of(const char *value, size_t start) {
    for (size_t i = 0; i < G_N_ELEMENTS(alphabets); i++)
        if (fits(value, start, alphabets[i]))
            return alphabets[i];
    return LETTERS_AND_DIGITS;
}

static void derive_block(GBytes *key, const char *label, guint attempt, size_t number, guint8 block[BLOCK_SIZE]) {
    size_t key_size;
    const guchar *key_bytes = g_bytes_get_data(key, &key_size);
    g_autoptr(GHmac) hmac = g_hmac_new(G_CHECKSUM_SHA256, key_bytes, key_size);

    g_autofree char *message = g_strdup_printf("%u %zu %s", attempt, number, label);
    g_hmac_update(hmac, (const guchar *)message, -1);
    g_hmac_get_digest(hmac, block, &(gsize){BLOCK_SIZE});
}

static char *derive(GBytes *key, const char *label, guint attempt, const char *value, const char *alphabet) {
    size_t start = prefix_length(value);
    char *stand_in = g_strdup(value);
    guint8 block[BLOCK_SIZE];

    for (size_t i = 0; value[i]; i++) {
        if (i % BLOCK_SIZE == 0)
            derive_block(key, label, attempt, i / BLOCK_SIZE, block);
        if (i >= start && (g_ascii_isalnum(value[i]) || !is_structure(value, i)))
            stand_in[i] = alphabet[block[i % BLOCK_SIZE] % strlen(alphabet)];
    }
    return stand_in;
}

char *stand_in_make(GBytes *key, const char *label, const char *value) {
    const char *alphabet = alphabet_of(value, prefix_length(value));
    for (guint attempt = 0;; attempt++) {
        g_autofree char *stand_in = derive(key, label, attempt, value, alphabet);
        if (!value[0] || !g_str_equal(stand_in, value))
            return g_steal_pointer(&stand_in);
    }
}

bool stand_in_is_of(GBytes *key, const char *label, const char *text) {
    if (strlen(text) < prefix_length(text) + SHORTEST_RECOGNISED)
        return false;

    for (size_t i = 0; i < G_N_ELEMENTS(alphabets); i++) {
        if (!fits(text, prefix_length(text), alphabets[i]))
            continue;

        g_autofree char *stand_in = derive(key, label, 0, text, alphabets[i]);
        if (g_str_equal(stand_in, text))
            return true;
    }
    return false;
}
