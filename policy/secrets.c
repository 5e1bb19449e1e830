#include "policy/secrets.h"

#include <string.h>

static bool name_is_secret(const char *name) {
    static const char *const anywhere[] = {"TOKEN",      "SECRET",     "PASSWORD", "PASSWD",
                                           "PASSPHRASE", "CREDENTIAL", "APIKEY"};
    static const char *const words[] = {"KEY", "KEYS", "PASS", "PAT", "AUTH", "DSN", "COOKIE", "JWT", "WEBHOOK", NULL};
    /* Paths, switches and limits, whose targets the policy guards where that is needed. */
    static const char *const harmless[] = {"SSH_AUTH_SOCK", "TOKENIZERS_*", "*_TOKENS", "GIT_CONFIG_KEY_*",
                                           "PASSWORD_STORE_DIR"};
    g_autofree char *upper = g_ascii_strup(name, -1);
    bool secret = g_str_has_suffix(upper, "_PWD");
    for (size_t i = 0; i < G_N_ELEMENTS(anywhere); i++)
        secret = secret || strstr(upper, anywhere[i]);
    g_auto(GStrv) parts = g_strsplit_set(upper, "_-.", -1);
    for (char **part = parts; *part; part++)
        secret = secret || g_strv_contains(words, *part);
    for (size_t i = 0; secret && i < G_N_ELEMENTS(harmless); i++)
        secret = !g_pattern_match_simple(harmless[i], upper);
    return secret;
}

static bool has_url_password(const char *value) {
    const char *scheme = strstr(value, "://");
    if (!scheme)
        return false;
    const char *authority = scheme + strlen("://");
    const char *at = memrchr(authority, '@', strcspn(authority, "/ "));
    return at && memchr(authority, ':', at - authority);
}

bool secrets_in_variable(const char *name, const char *value) {
    return name_is_secret(name) || has_url_password(value);
}
