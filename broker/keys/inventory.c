#include "broker/keys/inventory.h"

#include "base/disk.h"
#include "base/tree.h"
#include "broker/judge/inquiry.h"
#include "broker/kernel/locks.h"
#include "broker/vault/outside.h"
#include "policy/config/written_rule.h"
#include "policy/scan/git_includes.h"
#include "secrets/ssh/public_key.h"

#include <dirent.h>
#include <fcntl.h>
#include <string.h>
#include <sys/stat.h>

enum { MAX_KEY_FILE = 64 * 1024, MAX_ENTRIES = 2048 };

/* NULL if the run could have made one of the symlinks on the way. */
static char *resolve(const Policy *policy, const char *path) {
    g_autoptr(GPtrArray) trail = g_ptr_array_new_with_free_func(g_free);
    g_autofree char *file = path_canonical(path, trail);
    if (trail_could_be_redirected(policy, trail))
        return NULL;
    return g_steal_pointer(&file);
}

bool path_is_beyond_run(const Subject *subject, const Policy *policy, const char *path) {
    g_autofree char *file = resolve(policy, path);
    if (!file)
        return false;

    Inquiry inquiry = {
        .capability = {ACTION_WRITE, file},
        .facts = {.type = S_IFREG, .owner = OWNER_OTHER, .content = CONTENT_OTHER, .secrecy = SECRECY_SECRET},
    };
    return inquiry_judge(&inquiry, subject, policy).verdict != VERDICT_ALLOW;
}

bool inventory_trusts(const Inventory *inventory, const char *path) {
    return path_is_beyond_run(inventory->subject, inventory->policy, path);
}

/* Keys */

static char *read_key_file(const char *path) {
    g_autoptr(GBytes) bytes = tree_read_file(AT_FDCWD, path, 0, MAX_KEY_FILE);
    return bytes ? g_strdup(g_bytes_get_data(bytes, NULL)) : NULL;
}

/* From the hash of a key file to what ssh-keygen has printed for it. tables_lock guards it. */
static GHashTable *derived_halves;

static char *recall_derived(const char *hash) {
    HOLD_LOCK(&tables_lock);
    if (!derived_halves)
        derived_halves = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free);
    return g_strdup(g_hash_table_lookup(derived_halves, hash));
}

/* The PEM formats keep no public half, so it has to be computed. That fails for a key with a passphrase. */
static GBytes *derive_public_half(const char *path, const char *text) {
    g_autofree char *hash = g_compute_checksum_for_string(G_CHECKSUM_SHA256, text, -1);
    g_autofree char *recalled = recall_derived(hash);
    if (recalled)
        return ssh_key_of_public_file(recalled);

    OutsideCommand command = {.argv = (const char *[]){"ssh-keygen", "-y", "-P", "", "-f", path, NULL}, .extra = -1};
    g_auto(OutsideResult) result = {0};
    if (!outside_run(&command, &result, NULL))
        return NULL;

    HOLD_LOCK(&tables_lock);
    g_hash_table_insert(derived_halves, g_steal_pointer(&hash), g_strdup(result.output));
    return ssh_key_of_public_file(result.output);
}

static GBytes *find_public_half(const char *path, const char *text) {
    GBytes *embedded = ssh_key_of_private_file(text);
    if (embedded)
        return embedded;

    g_autofree char *beside = g_strconcat(path, ".pub", NULL);
    g_autofree char *line = read_key_file(beside);
    if (line)
        return ssh_key_of_public_file(line);
    return ssh_file_is_private_key(text) ? derive_public_half(path, text) : NULL;
}

static void key_file_free(gpointer data) {
    KeyFile *key = data;
    g_free(key->path);
    g_clear_pointer(&key->public_half, g_bytes_unref);
    g_free(key);
}

static gboolean key_file_is_at(gconstpointer key, gconstpointer path) {
    return g_str_equal(((const KeyFile *)key)->path, path);
}

static void add_key(Inventory *inventory, const char *path, const char *text, bool is_configured) {
    if (g_ptr_array_find_with_equal_func(inventory->keys, path, key_file_is_at, NULL))
        return;

    KeyFile *key = g_new(KeyFile, 1);
    *key = (KeyFile){g_strdup(path), find_public_half(path, text), is_configured};
    g_ptr_array_add(inventory->keys, key);
}

/* Goes by what the file holds, since IdentityFile may name either half. */
static void add_key_or_half(Inventory *inventory, const char *path, bool is_configured) {
    g_autofree char *text = read_key_file(path);
    if (!text)
        return;

    g_autoptr(GBytes) public_key = ssh_key_of_public_file(text);
    if (public_key && (is_configured || g_str_has_suffix(path, ".pub")))
        g_ptr_array_add(inventory->public_files, g_strdup(path));
    else if ((is_configured || ssh_file_is_private_key(text)) && inventory_trusts(inventory, path))
        add_key(inventory, path, text, is_configured);
    explicit_bzero(text, strlen(text));
}

static void add_configured_keys(Inventory *inventory) {
    const GPtrArray *identities = inventory->config->identities;
    for (guint i = 0; i < identities->len; i++) {
        const char *path = identities->pdata[i];
        add_key_or_half(inventory, path, true);
        g_ptr_array_add(inventory->public_files, g_strconcat(path, ".pub", NULL));
        g_ptr_array_add(inventory->public_files, g_strconcat(path, "-cert.pub", NULL));
    }
}

typedef struct {
    Inventory *inventory;
    const char *folder;
    guint entries;
} Search;

static TreeStep visit_entry(const char *relative, const char *name G_GNUC_UNUSED, unsigned type, void *data) {
    Search *search = data;
    g_autofree char *path = g_strconcat(search->folder, relative, NULL);
    if (type == DT_REG || type == DT_LNK)
        add_key_or_half(search->inventory, path, false);
    return ++search->entries < MAX_ENTRIES ? TREE_ENTER : TREE_STOP;
}

/* Other files */

static void add_paths(GPtrArray *paths, const GPtrArray *more) {
    for (guint i = 0; i < more->len; i++)
        g_ptr_array_add(paths, g_strdup(more->pdata[i]));
}

/* The signers that git verifies with, and the keys that it takes as revoked. */
static void add_signer_lists(const Inventory *inventory, GPtrArray *paths) {
    g_ptr_array_add(paths, g_build_filename(inventory->subject->home, ".ssh/allowed_signers", NULL));

    g_autoptr(GitIncludes) global = git_includes_new();
    git_includes_read_global(global);
    for (guint i = 0; i < global->data->len; i++) {
        const GitNamedPath *named = global->data->pdata[i];
        if (g_str_has_prefix(named->origin, "gpg.ssh."))
            g_ptr_array_add(paths, g_strdup(named->path));
    }
}

static bool trusts_config(const char *file, const void *inventory) {
    return inventory_trusts(inventory, file);
}

Inventory *inventory_take(const Asker *asker) {
    Inventory *inventory = g_new0(Inventory, 1);
    inventory->subject = asker->subject;
    inventory->policy = grant_cache_policy(asker->grants, &(guint){0});
    inventory->keys = g_ptr_array_new_with_free_func(key_file_free);
    inventory->public_files = g_ptr_array_new_with_free_func(g_free);
    inventory->config = ssh_config_load(asker->subject->home, trusts_config, inventory);

    add_paths(inventory->public_files, inventory->config->files);
    add_paths(inventory->public_files, inventory->config->known_hosts);
    add_paths(inventory->public_files, inventory->config->certificates);
    add_configured_keys(inventory);

    g_autofree char *folder = g_build_filename(asker->subject->home, ".ssh", NULL);
    g_autofree char *resolved = path_canonical(folder, NULL);
    tree_walk(AT_FDCWD, resolved, false, visit_entry, &(Search){inventory, folder, 0});
    return inventory;
}

void inventory_free(Inventory *inventory) {
    policy_unref(inventory->policy);
    ssh_config_free(inventory->config);
    g_ptr_array_unref(inventory->keys);
    g_ptr_array_unref(inventory->public_files);
    g_free(inventory);
}

KnownHosts *inventory_read_known_hosts(const Inventory *inventory) {
    KnownHosts *known = known_hosts_new();
    const GPtrArray *files = inventory->config->known_hosts;
    for (guint i = 0; i < files->len; i++) {
        g_autofree char *text = inventory_trusts(inventory, files->pdata[i]) ? ssh_read_file(files->pdata[i]) : NULL;
        if (text)
            known_hosts_add(known, text);
    }
    return known;
}

/* A slip such as "Include *" must not open a private key. */
static void publish_public_file(const Inventory *inventory, const char *path, GHashTable *public_files) {
    g_autofree char *file = resolve(inventory->policy, path);
    g_autofree char *text = file ? ssh_read_file(file) : NULL;
    if (text && !ssh_file_is_private_key(text))
        g_hash_table_add(public_files, g_steal_pointer(&file));
}

static void publish_folder(const Inventory *inventory, const char *path, GHashTable *public_files) {
    g_autofree char *folder = resolve(inventory->policy, path);
    if (folder && path_is_directory(folder))
        g_hash_table_add(public_files, g_steal_pointer(&folder));
}

void inventory_publish(const Inventory *inventory, SshFiles *files) {
    g_autoptr(GPtrArray) paths = g_ptr_array_new_with_free_func(g_free);
    add_paths(paths, inventory->public_files);
    add_signer_lists(inventory, paths);

    GHashTable *public_files = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    for (guint i = 0; i < paths->len; i++)
        publish_public_file(inventory, paths->pdata[i], public_files);
    for (guint i = 0; i < inventory->config->folders->len; i++)
        publish_folder(inventory, inventory->config->folders->pdata[i], public_files);

    GHashTable *private_keys = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free);
    for (guint i = 0; i < inventory->keys->len; i++) {
        const KeyFile *key = inventory->keys->pdata[i];
        char *half = key->public_half ? ssh_key_to_line(ssh_bytes_of(key->public_half)) : g_strdup("");
        g_hash_table_insert(private_keys, path_canonical(key->path, NULL), half);
    }
    ssh_files_replace(files, public_files, private_keys);
}
