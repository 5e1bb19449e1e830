/* gh keeps its token in the desktop's keyring where there is one. A run cannot reach that, and gets a variable. */
#include "base/tree.h"
#include "broker/vault/sources.h"

#include <fcntl.h>
#include <string.h>

#define GITHUB "github.com"
#define TOKEN_SHAPE "gho_Secret000000000000000000000000000000"

enum { MAX_HOSTS_SIZE = 64 << 10 };

static char *hosts_file(void) {
    const char *folder = g_getenv("GH_CONFIG_DIR");
    if (folder && g_path_is_absolute(folder))
        return g_build_filename(folder, "hosts.yml", NULL);
    return g_build_filename(g_get_user_config_dir(), "gh/hosts.yml", NULL);
}

/* gh writes each host at the start of a line, with a colon after it. Returns NULL for any other line. */
static char *host_of_line(const char *line) {
    size_t length = strspn(line, G_CSET_a_2_z G_CSET_DIGITS ".-");
    if (length == 0 || line[0] == '-' || line[length] != ':')
        return NULL;
    return g_strndup(line, length);
}

static bool has_token(GStrv variables, const char *name, const char *other_name) {
    return g_environ_getenv(variables, name) || g_environ_getenv(variables, other_name);
}

/* gh has one variable for github.com, and one for all other hosts. */
static void add_host(const Sources *sources, const char *host) {
    bool is_github = g_str_equal(host, GITHUB);
    const char *variable = is_github ? "GH_TOKEN" : "GH_ENTERPRISE_TOKEN";
    if (has_token(*sources->variables, variable, is_github ? "GITHUB_TOKEN" : "GITHUB_ENTERPRISE_TOKEN"))
        return;

    g_autofree char *command = g_strconcat("gh auth token --hostname ", host, NULL);
    const char *hosts[] = {host, is_github ? "*." GITHUB : NULL, NULL};
    const Secret *secret =
        vault_add_deferred(sources->vault, "gh", command, TOKEN_SHAPE, hosts, source_fetch_line, NULL);
    *sources->variables = g_environ_setenv(*sources->variables, variable, secret->stand_in, TRUE);
}

void gh_source_add(const Sources *sources) {
    g_autofree char *path = hosts_file();
    g_autoptr(GBytes) bytes = tree_read_file(AT_FDCWD, path, 0, MAX_HOSTS_SIZE);
    if (!bytes)
        return;

    /* Tokens that are in the file come through its masked view. */
    g_autofree char *text = g_strndup(g_bytes_get_data(bytes, NULL), g_bytes_get_size(bytes));
    if (!text || strstr(text, "oauth_token:"))
        return;

    g_auto(GStrv) lines = g_strsplit(text, "\n", -1);
    for (char **line = lines; *line; line++) {
        g_autofree char *host = host_of_line(*line);
        if (host)
            add_host(sources, host);
    }
}
