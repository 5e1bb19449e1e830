/* ssh's texts: known_hosts, key files, the configuration, and a command line. */
#include "base/places.h"
#include "secrets/ssh/command_line.h"
#include "secrets/ssh/config.h"
#include "secrets/ssh/known_hosts.h"
#include "secrets/ssh/public_key.h"
#include "tests/fuzz/fuzz.h"

#define KEY "ssh-ed25519 AAAAC3NzaC1lZDI1NTE5AAAAA0tFWQ=="

/* No text hides a revocation that follows it. */
static void check_known_hosts(const char *text) {
    g_autoptr(GBytes) key = ssh_key_of_public_file(KEY);
    g_autoptr(GPtrArray) guesses = g_ptr_array_new_with_free_func(ssh_host_free);
    g_ptr_array_add(guesses, ssh_host_new("a.org", SSH_PORT + 1));

    g_autoptr(KnownHosts) known = known_hosts_new();
    known_hosts_add(known, text);
    g_autoptr(SshHost) host = known_hosts_find(known, ssh_bytes_of(key), guesses, 0);
    g_assert_true(!host || host->port > 0);

    g_autofree char *revoking = g_strconcat(text, "\n@revoked * " KEY, NULL);
    known_hosts_add(known, revoking);
    g_assert_null(known_hosts_find(known, ssh_bytes_of(key), guesses, 0));
}

static void check_key_file(const char *text) {
    g_autoptr(GBytes) half = ssh_key_of_private_file(text);
    g_assert_true(!half || ssh_file_is_private_key(text));
}

static bool is_own_file(const char *file, const void *data G_GNUC_UNUSED) {
    return g_str_has_suffix(file, "/.ssh/config");
}

static void check_config(const char *text) {
    /* A pattern that starts outside HOME would have the fuzzer search the whole machine. */
    if (strcasestr(text, "include") && strpbrk(text, "*?[") && (strchr(text, '/') || strchr(text, '$')))
        return;

    fuzz_put(".ssh/config", text, strlen(text));
    g_autoptr(SshConfig) config = ssh_config_load(places_home(), is_own_file, NULL);
    for (guint i = 0; i < config->identities->len; i++)
        g_assert_true(g_path_is_absolute(config->identities->pdata[i]));
}

int LLVMFuzzerTestOneInput(const guint8 *data, size_t size) {
    g_autofree char *text = fuzz_text(data, size);
    check_known_hosts(text);
    check_key_file(text);
    check_config(text);

    g_auto(GStrv) words = g_strsplit(text, " ", -1);
    g_auto(SshDestination) destination = ssh_destination_of((const char *const *)words);
    g_assert_true(!destination.host || strstr(text, destination.host));
    return 0;
}
