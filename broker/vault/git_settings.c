#include "broker/vault/git_settings.h"

#define COUNT "GIT_CONFIG_COUNT"

enum { DECIMAL = 10 };

void git_settings_add(GStrv *variables, const char *key, const char *value) {
    const char *count = g_environ_getenv(*variables, COUNT);
    guint64 index = count ? g_ascii_strtoull(count, NULL, DECIMAL) : 0;

    g_autofree char *key_name = g_strdup_printf("GIT_CONFIG_KEY_%" G_GUINT64_FORMAT, index);
    g_autofree char *value_name = g_strdup_printf("GIT_CONFIG_VALUE_%" G_GUINT64_FORMAT, index);
    g_autofree char *new_count = g_strdup_printf("%" G_GUINT64_FORMAT, index + 1);
    *variables = g_environ_setenv(*variables, key_name, key, TRUE);
    *variables = g_environ_setenv(*variables, value_name, value, TRUE);
    *variables = g_environ_setenv(*variables, COUNT, new_count, TRUE);
}
