#include "broker/lend/roots.h"

#include "base/tree.h"
#include "policy/scan/git_includes.h"

#include <fcntl.h>
#include <string.h>

#define BEGIN "-----BEGIN CERTIFICATE-----"
#define END "-----END CERTIFICATE-----"
#define BASE64_AND_SPACE G_CSET_A_2_Z G_CSET_a_2_z G_CSET_DIGITS "+/= \t\r\n"

enum { MAX_FILE_SIZE = 16 << 20 };

/* Debian and Arch, Fedora, openSUSE, and Alpine. */
static const char *const system_bundles[] = {
    "/etc/ssl/certs/ca-certificates.crt",
    "/etc/pki/tls/certs/ca-bundle.crt",
    "/etc/ssl/ca-bundle.pem",
    "/etc/ssl/cert.pem",
};

/* An empty line is what parts one certificate from the next. */
static void append_without_empty_lines(GString *roots, const char *start, const char *end) {
    for (const char *at = start; at < end; at++)
        if (at[0] != '\n' || at[1] != '\n')
            g_string_append_c(roots, *at);
}

void roots_add_file(GString *roots, const char *path) {
    g_autoptr(GBytes) bytes = path ? tree_read_file(AT_FDCWD, path, 0, MAX_FILE_SIZE) : NULL;
    if (!bytes || g_bytes_get_size(bytes) == 0)
        return;

    const char *text = g_bytes_get_data(bytes, NULL);
    for (const char *start = strstr(text, BEGIN); start; start = strstr(start + 1, BEGIN)) {
        const char *end = start + strlen(BEGIN);
        end += strspn(end, BASE64_AND_SPACE);
        if (strncmp(end, END, strlen(END)) != 0)
            continue;

        append_without_empty_lines(roots, start, end);
        g_string_append(roots, END "\n\n");
    }
}

/* OpenSSL finds a certificate there by a hash of its name. The system's own folder is in its bundle already. */
static void add_hashed_folder(GString *roots, const char *path) {
    g_autoptr(GDir) folder = g_str_has_prefix(path, "/etc/ssl/certs") ? NULL : g_dir_open(path, 0, NULL);
    if (!folder)
        return;

    for (const char *name = g_dir_read_name(folder); name; name = g_dir_read_name(folder)) {
        g_autofree char *file = g_build_filename(path, name, NULL);
        if (g_pattern_match_simple("????????.?", name))
            roots_add_file(roots, file);
    }
}

static void add_gits(GString *roots) {
    g_autoptr(GitIncludes) global = git_includes_new();
    git_includes_read_global(global);
    for (guint i = 0; i < global->authorities->len; i++) {
        const GitNamedPath *file = global->authorities->pdata[i];
        roots_add_file(roots, file->path);
    }
}

bool roots_is_systems(const char *path) {
    return g_str_equal(path, system_bundles[0]);
}

void roots_add_users(GString *roots, const char *const *variables) {
    /* Several variables usually name one file. */
    g_autoptr(GHashTable) seen = g_hash_table_new(g_str_hash, g_str_equal);
    for (const char *const *variable = variables; *variable; variable++) {
        const char *path = g_getenv(*variable);
        if (path && !roots_is_systems(path) && g_hash_table_add(seen, (char *)path))
            roots_add_file(roots, path);
    }

    const char *list = g_getenv("SSL_CERT_DIR");
    g_auto(GStrv) folders = g_strsplit(list ? list : "", ":", -1);
    for (char **folder = folders; *folder; folder++)
        add_hashed_folder(roots, *folder);

    add_gits(roots);
}

void roots_add_systems(GString *roots) {
    size_t length = roots->len;
    for (size_t i = 0; i < G_N_ELEMENTS(system_bundles) && roots->len == length; i++)
        roots_add_file(roots, system_bundles[i]);
}

char *roots_without_repeats(const char *roots) {
    g_auto(GStrv) certificates = g_strsplit(roots, "\n\n", -1);
    g_autoptr(GHashTable) seen = g_hash_table_new(g_str_hash, g_str_equal);
    GString *distinct = g_string_new("");
    for (char **certificate = certificates; *certificate; certificate++)
        if (**certificate && g_hash_table_add(seen, *certificate))
            g_string_append_printf(distinct, "%s\n\n", *certificate);
    return g_string_free(distinct, FALSE);
}
