#include "ui/unseal/unsealer.h"

#include "protocol/protocol.h"
#include "ui/unseal/key_file.h"
#include "ui/unseal/keyring.h"

#include <gio/gio.h>

/* A key, or why it cannot be had. */
typedef struct {
    PrivateKey *key;
    GError *absence;
} Lookup;

struct Unsealer {
    GHashTable *lookups; /* a key's ID to its Lookup */
    bool asks_keyring;
    void (*on_found)(void *unused); /* NULL unless lookups go on in the background */
    guint64 shut_entries;
    GError *first_failure;
};

static void lookup_free(gpointer data) {
    Lookup *lookup = data;
    g_clear_pointer(&lookup->key, private_key_free);
    g_clear_error(&lookup->absence);
    g_free(lookup);
}

static Lookup *add_lookup(Unsealer *unsealer, const KeyId *id) {
    Lookup *lookup = g_new0(Lookup, 1);
    g_hash_table_insert(unsealer->lookups, g_strdup(id->text), lookup);
    return lookup;
}

Unsealer *unsealer_new(char *const *key_files, GError **error) {
    g_autoptr(Unsealer) unsealer = g_new0(Unsealer, 1);
    unsealer->lookups = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, lookup_free);
    unsealer->asks_keyring = key_files == NULL;

    for (char *const *path = key_files; path && *path; path++) {
        PrivateKey *key = key_file_read(*path, error);
        if (!key)
            return NULL;

        KeyId id = seal_key_id(&key->public_key);
        add_lookup(unsealer, &id)->key = key;
    }
    return g_steal_pointer(&unsealer);
}

void unsealer_free(Unsealer *unsealer) {
    g_hash_table_unref(unsealer->lookups);
    g_clear_error(&unsealer->first_failure);
    g_free(unsealer);
}

void unsealer_look_up_in_background(Unsealer *unsealer, void (*on_found)(void *unused)) {
    unsealer->on_found = on_found;
}

static void find_in_thread(GTask *task, gpointer source G_GNUC_UNUSED, gpointer id,
                           GCancellable *cancellable G_GNUC_UNUSED) {
    g_task_return_pointer(task, keyring_find(id, NULL), NULL);
}

static void on_thread_done(GObject *source G_GNUC_UNUSED, GAsyncResult *result, gpointer data) {
    Unsealer *unsealer = data;
    const KeyId *id = g_task_get_task_data(G_TASK(result));
    Lookup *lookup = g_hash_table_lookup(unsealer->lookups, id->text);
    lookup->key = g_task_propagate_pointer(G_TASK(result), NULL);
    if (lookup->key)
        unsealer->on_found(NULL);
}

static void find_in_background(Unsealer *unsealer, const KeyId *id, Lookup *lookup) {
    (void)fail(&lookup->absence, "the keyring has not given it");

    g_autoptr(GTask) task = g_task_new(NULL, NULL, on_thread_done, unsealer);
    g_task_set_task_data(task, g_memdup2(id, sizeof *id), g_free);
    g_task_run_in_thread(task, find_in_thread);
}

static const Lookup *look_up(Unsealer *unsealer, const KeyId *id) {
    Lookup *lookup = g_hash_table_lookup(unsealer->lookups, id->text);
    if (lookup)
        return lookup;

    lookup = add_lookup(unsealer, id);
    if (!unsealer->asks_keyring)
        (void)fail(&lookup->absence, "--key gave the wrong key");
    else if (unsealer->on_found)
        find_in_background(unsealer, id, lookup);
    else
        lookup->key = keyring_find(id, &lookup->absence);
    return lookup;
}

static GVariant *open_sealed(Unsealer *unsealer, const char *sealed, GError **error) {
    KeyId id;
    if (!seal_find_key_id(sealed, &id)) {
        (void)fail(error, "is damaged, or comes from a later release; see askfirst log --verify");
        return NULL;
    }

    const Lookup *lookup = look_up(unsealer, &id);
    if (!lookup->key) {
        (void)fail(error, "needs the key %s, but %s; name that key's file with askfirst log --key FILE", id.text,
                   lookup->absence->message);
        return NULL;
    }

    GVariant *fields = seal_open(sealed, lookup->key);
    if (!fields)
        (void)fail(error, "is damaged; see askfirst log --verify");
    return fields;
}

static void count_shut(Unsealer *unsealer, GVariant *entry, const GError *failure) {
    unsealer->shut_entries++;
    if (!unsealer->first_failure)
        (void)fail(&unsealer->first_failure, "entry %s %s", field_get(entry, "id"), failure->message);
}

/* What is readable without the key stands, whatever the sealed part says. */
static GVariant *merge(GVariant *entry, GVariant *opened) {
    g_auto(GVariantDict) fields = G_VARIANT_DICT_INIT(entry);
    g_variant_dict_remove(&fields, "sealed");

    for (gsize i = 0; i < g_variant_n_children(opened); i++) {
        const char *key;
        g_autoptr(GVariant) value = NULL;
        g_variant_get_child(opened, i, "{&sv}", &key, &value);
        if (!g_variant_dict_contains(&fields, key))
            g_variant_dict_insert_value(&fields, key, value);
    }
    return g_variant_ref_sink(g_variant_dict_end(&fields));
}

static GVariant *open_entry(Unsealer *unsealer, GVariant *entry) {
    const char *sealed = field_get(entry, "sealed");
    if (!sealed)
        return g_variant_ref(entry);

    g_autoptr(GError) failure = NULL;
    g_autoptr(GVariant) opened = open_sealed(unsealer, sealed, &failure);
    if (opened)
        return merge(entry, opened);

    count_shut(unsealer, entry, failure);
    return g_variant_ref(entry);
}

GVariant *unsealer_open_all(Unsealer *unsealer, GVariant *entries) {
    GVariantBuilder list = G_VARIANT_BUILDER_INIT(G_VARIANT_TYPE("aa{sv}"));
    for (gsize i = 0; i < g_variant_n_children(entries); i++) {
        g_autoptr(GVariant) entry = g_variant_get_child_value(entries, i);
        g_autoptr(GVariant) opened = open_entry(unsealer, entry);
        g_variant_builder_add_value(&list, opened);
    }
    return g_variant_ref_sink(g_variant_builder_end(&list));
}

bool unsealer_check(Unsealer *unsealer, GError **error) {
    g_autoptr(GError) failure = g_steal_pointer(&unsealer->first_failure);
    guint64 count = unsealer->shut_entries;
    unsealer->shut_entries = 0;
    if (!failure)
        return true;

    return fail(error, "%" G_GUINT64_FORMAT " encrypted %s shown only in part: %s", count,
                count == 1 ? "entry is" : "entries are", failure->message);
}
