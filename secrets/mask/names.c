#include "secrets/mask/names.h"

void secret_name_free(SecretName *name) {
    g_free(name->name);
    g_free(name->source);
    g_free(name->host);
    g_free(name);
}

void namer_clear(Namer *namer) {
    g_clear_pointer(&namer->counts, g_hash_table_unref);
}

static guint count_use(Namer *namer, const SecretName *name) {
    if (!namer->counts)
        namer->counts = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free);

    g_autofree char *key = g_strjoin("\n", name->name, name->host, NULL);
    guint *count = g_hash_table_lookup(namer->counts, key);
    if (!count) {
        count = g_new0(guint, 1);
        g_hash_table_insert(namer->counts, g_steal_pointer(&key), count);
    }
    return ++*count;
}

SecretName *namer_next(Namer *namer, const Span *secret) {
    const char *for_all = secret->is_whole ? secret_form_lends_as(namer->form) : NULL;
    SecretName *name = g_new0(SecretName, 1);
    name->name = g_strdup(for_all ? for_all : secret->key);
    name->host = g_strdup(for_all ? secret->host : NULL);

    guint number = count_use(namer, name);
    name->source = number > 1 ? g_strdup_printf("%s (%u)", namer->source, number) : g_strdup(namer->source);
    return name;
}
