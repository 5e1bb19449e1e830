#include "secrets/ssh/config.h"

#include "base/path.h"
#include "base/text.h"
#include "base/tree.h"

#include <fcntl.h>
#include <glob.h>
#include <string.h>

#define SYSTEM_FOLDER "/etc/ssh"
#define WILDCARDS "*?["

enum { MAX_FILE_SIZE = 16 << 20, MAX_FILES = 256 };

typedef struct {
    SshConfig *config;
    const char *home;
    const char *folder; /* where a relative Include starts */
    SshConfigTrust trusts;
    const void *data;
} Loader;

char *ssh_read_file(const char *path) {
    g_autoptr(GBytes) bytes = tree_read_file(AT_FDCWD, path, 0, MAX_FILE_SIZE);
    if (!bytes)
        return NULL;
    if (g_bytes_get_size(bytes) == 0)
        return g_strdup("");
    return g_strndup(g_bytes_get_data(bytes, NULL), g_bytes_get_size(bytes));
}

/* False if it was there already. */
static bool add_once(GPtrArray *strings, const char *text) {
    if (g_ptr_array_find_with_equal_func(strings, text, g_str_equal, NULL))
        return false;

    g_ptr_array_add(strings, g_strdup(text));
    return true;
}

/* Takes the path of either half of a key. */
static void add_key_path(SshConfig *config, const char *path) {
    g_autofree char *private_half = g_strdup(path);
    if (g_str_has_suffix(private_half, ".pub"))
        *strrchr(private_half, '.') = '\0';
    add_once(config->identities, private_half);
}

/* Replaces each ${NAME}. False if one is not set. */
static bool expand_variables(GString *text) {
    size_t done = 0;
    for (;;) {
        const char *start = strstr(text->str + done, "${");
        if (!start)
            return true;

        const char *end = strchr(start, '}');
        if (!end)
            return false;

        g_autofree char *name = g_strndup(start + 2, end - start - 2);
        const char *value = g_getenv(name);
        if (!value)
            return false;

        gssize offset = start - text->str;
        g_string_erase(text, offset, end + 1 - start);
        g_string_insert(text, offset, value);
        done = offset + strlen(value);
    }
}

/* NULL for a path that depends on where ssh goes. Without a `base`, also for one that is relative. */
static char *expand_path(const Loader *loader, const char *word, const char *base) {
    g_autoptr(GString) path = g_string_new(word);
    g_string_replace(path, "%d", "~", 0);
    if (strstr(path->str, "%u"))
        g_string_replace(path, "%u", g_get_user_name(), 0);
    if (strchr(path->str, '%') || !expand_variables(path))
        return NULL;

    if (!base && path->str[0] != '/' && !g_str_has_prefix(path->str, "~/"))
        return NULL;
    return path_expand(path->str, loader->home, base ? base : "/");
}

static void add_path(const Loader *loader, GPtrArray *paths, const char *word) {
    g_autofree char *path = expand_path(loader, word, NULL);
    if (path)
        add_once(paths, path);
}

static void add_identity(const Loader *loader, const char *word) {
    g_autofree char *path = expand_path(loader, word, NULL);
    if (path)
        add_key_path(loader->config, path);
}

static void load_file(const Loader *loader, const char *file);

static GStrv find_matches(const char *pattern) {
    glob_t found;
    if (glob(pattern, 0, NULL, &found) != 0)
        return g_new0(char *, 1);

    GStrv paths = g_strdupv(found.gl_pathv);
    globfree(&found);
    return paths;
}

static void add_listed_folders(const Loader *loader, const char *pattern) {
    g_autofree char *above = g_strdup(pattern);
    while (strpbrk(above, WILDCARDS)) {
        bool is_listed = strpbrk(strrchr(above, '/'), WILDCARDS) != NULL;
        path_go_up(above);
        if (!is_listed)
            continue;

        g_auto(GStrv) folders = find_matches(above);
        for (char **folder = folders; *folder; folder++)
            add_once(loader->config->folders, *folder);
    }
}

static void include(const Loader *loader, const char *word) {
    g_autofree char *pattern = expand_path(loader, word, loader->folder);
    if (!pattern)
        return;

    add_listed_folders(loader, pattern);
    g_auto(GStrv) files = find_matches(pattern);
    for (char **file = files; *file; file++)
        load_file(loader, *file);
}

static void take_argument(const Loader *loader, const char *keyword, const char *word) {
    SshConfig *config = loader->config;
    if (g_str_equal(keyword, "include"))
        include(loader, word);
    else if (g_str_equal(keyword, "identityfile"))
        add_identity(loader, word);
    else if (g_str_equal(keyword, "certificatefile"))
        add_path(loader, config->certificates, word);
    else if (g_str_equal(keyword, "identityagent"))
        add_path(loader, config->agents, word);
    else if (g_str_equal(keyword, "userknownhostsfile") || g_str_equal(keyword, "globalknownhostsfile"))
        add_path(loader, config->known_hosts, word);
    else if (g_str_equal(keyword, "hostname") || g_str_equal(keyword, "hostkeyalias"))
        add_once(config->hosts, word);
    else if (g_str_equal(keyword, "port"))
        add_once(config->ports, word);
}

/* ssh itself reports a line that it does not understand. */
static void take_line(const Loader *loader, char *line) {
    g_strstrip(line);
    size_t length = strcspn(line, " \t=");
    g_autofree char *keyword = g_ascii_strdown(line, (gssize)length);

    g_auto(GStrv) words = NULL;
    if (!g_shell_parse_argv(line + length + strspn(line + length, " \t="), NULL, &words, NULL))
        return;

    for (char **word = words; *word; word++)
        take_argument(loader, keyword, *word);
}

static void load_file(const Loader *loader, const char *file) {
    GPtrArray *files = loader->config->files;
    if (files->len == MAX_FILES || !add_once(files, file))
        return;
    if (!loader->trusts(file, loader->data))
        return;

    g_autofree char *text = ssh_read_file(file);
    if (!text)
        return;

    g_auto(GStrv) lines = g_strsplit(text_after_mark(text), "\n", -1);
    for (char **line = lines; *line; line++)
        take_line(loader, *line);
}

static void add_defaults(const Loader *loader) {
    static const char *const identities[] = {"~/.ssh/id_rsa",     "~/.ssh/id_ecdsa",      "~/.ssh/id_ecdsa_sk",
                                             "~/.ssh/id_ed25519", "~/.ssh/id_ed25519_sk", "~/.ssh/id_dsa"};
    static const char *const known_hosts[] = {"~/.ssh/known_hosts", "~/.ssh/known_hosts2", "/etc/ssh/ssh_known_hosts",
                                              "/etc/ssh/ssh_known_hosts2"};

    for (size_t i = 0; i < G_N_ELEMENTS(identities); i++)
        add_identity(loader, identities[i]);
    for (size_t i = 0; i < G_N_ELEMENTS(known_hosts); i++)
        add_path(loader, loader->config->known_hosts, known_hosts[i]);
}

SshConfig *ssh_config_load(const char *home, SshConfigTrust trusts, const void *data) {
    SshConfig *config = g_new0(SshConfig, 1);
    config->files = g_ptr_array_new_with_free_func(g_free);
    config->folders = g_ptr_array_new_with_free_func(g_free);
    config->known_hosts = g_ptr_array_new_with_free_func(g_free);
    config->identities = g_ptr_array_new_with_free_func(g_free);
    config->certificates = g_ptr_array_new_with_free_func(g_free);
    config->agents = g_ptr_array_new_with_free_func(g_free);
    config->hosts = g_ptr_array_new_with_free_func(g_free);
    config->ports = g_ptr_array_new_with_free_func(g_free);

    g_autofree char *folder = g_build_filename(home, ".ssh", NULL);
    g_autofree char *file = g_build_filename(folder, "config", NULL);
    Loader loader = {config, home, folder, trusts, data};
    add_defaults(&loader);
    load_file(&loader, file);

    loader.folder = SYSTEM_FOLDER;
    load_file(&loader, SYSTEM_FOLDER "/ssh_config");
    return config;
}

void ssh_config_free(SshConfig *config) {
    g_ptr_array_unref(config->files);
    g_ptr_array_unref(config->folders);
    g_ptr_array_unref(config->known_hosts);
    g_ptr_array_unref(config->identities);
    g_ptr_array_unref(config->certificates);
    g_ptr_array_unref(config->agents);
    g_ptr_array_unref(config->hosts);
    g_ptr_array_unref(config->ports);
    g_free(config);
}
