/*
 * For each server at which the user's credential helper may have a login, git in the run gets a helper that gives a
 * stand-in. The real helper runs outside, with the user's own settings and none of the project's.
 */
#include "base/places.h"
#include "base/tree.h"
#include "broker/vault/git_settings.h"
#include "broker/vault/sources.h"

#include <fcntl.h>
#include <string.h>

#define FILL "git credential fill"

enum { HTTPS_PORT = 443, MAX_SERVERS = 32, MAX_STORE_SIZE = 256 << 10 };

static char *field_of(char **lines, const char *prefix) {
    for (char **line = lines; *line; line++)
        if (g_str_has_prefix(*line, prefix))
            return g_strdup(*line + strlen(prefix));
    return NULL;
}

/* `question` is the helper's input. */
static bool fetch(const Secret *secret G_GNUC_UNUSED, void *question, Credential *credential, GError **error) {
    g_auto(OutsideResult) result = {0};
    if (!source_run(FILL, question, &result, error))
        return false;

    g_auto(GStrv) lines = g_strsplit(result.output, "\n", -1);
    *credential = (Credential){field_of(lines, "username="), field_of(lines, "password=")};
    if (!credential->value)
        return fail(error, "it gave no password; the user can log in with a git fetch outside the run");
    return true;
}

/* git puts "get", "store" or "erase" after a helper's text, where the colon ignores it. */
static void give_helper(const Sources *sources, const char *endpoint, const Secret *secret) {
    g_autofree char *key = g_strdup_printf("credential.https://%s.helper", endpoint);
    g_autofree char *helper = g_strdup_printf("!echo username=askfirst; echo password=%s; :", secret->stand_in);

    /* An empty value makes git forget the helpers before it. */
    git_settings_add(sources->variables, key, "");
    git_settings_add(sources->variables, key, helper);
}

/* A run may have written the URL. Its parts stay escaped, and git itself refuses a line break in them. */
static char *question_for(GUri *uri) {
    g_autofree char *url = g_uri_to_string_partial(uri, G_URI_HIDE_PASSWORD | G_URI_HIDE_QUERY | G_URI_HIDE_FRAGMENT);
    return strpbrk(url, "\r\n") ? NULL : g_strdup_printf("url=%s\n", url);
}

/* The server's network target, with its port; or NULL if the URL names no single HTTPS server. */
static char *endpoint_of(GUri *uri) {
    const char *host = g_uri_get_host(uri);
    if (!g_str_equal(g_uri_get_scheme(uri), "https") || !host || strpbrk(host, "*/"))
        return NULL;

    int port = g_uri_get_port(uri);
    g_autofree char *written = net_target(host, port > 0 ? port : HTTPS_PORT);
    return net_parse(written, NULL);
}

typedef enum { NAMED_BY_PROJECT, NAMED_BY_USER } NamedBy;

typedef struct {
    GHashTable *secrets; /* by endpoint */
    GHashTable *of_user; /* the endpoints that the user's own files name */
} Servers;

static void add_server(const Sources *sources, const char *url, NamedBy named_by, const Servers *servers) {
    g_autoptr(GUri) uri = g_uri_parse(url, G_URI_FLAGS_HAS_PASSWORD | G_URI_FLAGS_ENCODED, NULL);
    g_autofree char *endpoint = uri ? endpoint_of(uri) : NULL;
    if (!endpoint)
        return;
    if (named_by == NAMED_BY_USER)
        g_hash_table_add(servers->of_user, g_strdup(endpoint));
    if (g_hash_table_contains(servers->secrets, endpoint) || g_hash_table_size(servers->secrets) == MAX_SERVERS)
        return;

    char *question = question_for(uri);
    if (!question)
        return;

    const char *hosts[] = {endpoint, NULL};
    const Secret *secret = vault_add_deferred(sources->vault, "git", FILL, UNSEEN_SECRET, hosts, fetch, question);
    give_helper(sources, endpoint, secret);
    g_hash_table_insert(servers->secrets, g_steal_pointer(&endpoint), (gpointer)secret);
}

/* git's helper "store" keeps one URL a line. */
static void add_stored_servers(const Sources *sources, const char *path, const Servers *servers) {
    g_autoptr(GBytes) bytes = tree_read_file(AT_FDCWD, path, 0, MAX_STORE_SIZE);
    g_autofree char *text = bytes ? g_strndup(g_bytes_get_data(bytes, NULL), g_bytes_get_size(bytes)) : NULL;
    if (!text)
        return;

    g_auto(GStrv) lines = g_strsplit(text, "\n", -1);
    for (char **line = lines; *line; line++)
        add_server(sources, g_strstrip(*line), NAMED_BY_USER, servers);
}

static void add_bound_servers(const Sources *sources, const Servers *servers) {
    g_autoptr(GPtrArray) rules = policy_rules(sources->policy);
    for (guint i = 0; i < rules->len; i++) {
        const Rule *rule = rules->pdata[i];
        if (!judge_rule_binds(rule, g_get_real_time()) || !g_str_has_prefix(rule->target, "git@"))
            continue;

        g_autofree char *url = g_strconcat("https://", rule->target + strlen("git@"), NULL);
        add_server(sources, url, NAMED_BY_USER, servers);
    }
}

/* A helper may give its login whatever host it is asked about. */
static void mark_if_claimed(gpointer endpoint, gpointer secret, gpointer of_user) {
    if (!g_hash_table_contains(of_user, endpoint))
        vault_mark_claimed(secret);
}

void git_source_add(const Sources *sources) {
    const GitLogins *logins = &sources->setup->git_logins;
    if (!logins->of_user)
        return;

    g_autofree char *store = g_build_filename(places_home(), ".git-credentials", NULL);
    g_autofree char *other_store = g_build_filename(g_get_user_config_dir(), "git/credentials", NULL);
    if (source_is_handed_over(sources, store) || source_is_handed_over(sources, other_store))
        return;

    g_autoptr(GHashTable) secrets = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    g_autoptr(GHashTable) of_user = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    Servers servers = {secrets, of_user};

    /* The project's come first, since a remote's URL says which of the user's logins is meant. */
    for (char **url = logins->of_project; *url; url++)
        add_server(sources, *url, NAMED_BY_PROJECT, &servers);
    for (char **url = logins->of_user; *url; url++)
        add_server(sources, *url, NAMED_BY_USER, &servers);

    add_stored_servers(sources, store, &servers);
    add_stored_servers(sources, other_store, &servers);
    add_bound_servers(sources, &servers);
    g_hash_table_foreach(secrets, mark_if_claimed, of_user);
}
