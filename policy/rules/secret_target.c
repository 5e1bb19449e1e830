#include "policy/rules/secret_target.h"

#include "base/path.h"
#include "policy/rules/git.h"
#include "policy/rules/net.h"

#include <string.h>

#define SECRET_FORM "write NAME@HOST, NAME@HOST:PORT or NAME@HOST/PATH, such as GH_TOKEN@api.github.com"
#define SSH_FORM "write HOST or USER@HOST, such as git@github.com"

void secret_target_clear(SecretTarget *target) {
    g_free(target->name);
    g_free(target->endpoint);
    g_free(target->path);
}

/* A path may hold an "@", as npm's scopes do, and so may a user's name. */
SecretTarget secret_target_split(const char *target) {
    const char *path = strchrnul(target, '/');
    const char *at = memrchr(target, '@', path - target);
    const char *endpoint = at ? at + 1 : target;

    return (SecretTarget){
        .name = at ? g_strndup(target, at - target) : NULL,
        .endpoint = g_strndup(endpoint, path - endpoint),
        .path = *path ? g_strdup(path) : NULL,
    };
}

char *secret_target_join(const char *name, const char *host, guint16 port, const char *path) {
    g_autofree char *endpoint = net_target(host, port);
    GString *target = g_string_new("");
    if (name)
        g_string_append_printf(target, "%s@", name);
    g_string_append(target, endpoint);
    if (path)
        g_string_append(target, path);

    while (g_str_has_suffix(target->str, "/"))
        g_string_truncate(target, target->len - 1);
    return g_string_free(target, FALSE);
}

bool secret_name_is_valid(const char *name) {
    return name[0] && !name[strspn(name, G_CSET_A_2_Z G_CSET_a_2_z G_CSET_DIGITS "_-.")];
}

static bool may_climb(const char *decoded) {
    return g_regex_match_simple("/\\.\\.?[ \\t]*(/|;|$)|\\\\|%(2e|5c)", decoded, G_REGEX_RAW | G_REGEX_CASELESS, 0);
}

/* A repository is the same with and without its .git. */
static void append_name(GString *path, const char *name) {
    g_autofree char *bare = git_without_bare_suffix(name);
    bool is_all_suffix = !bare[strspn(bare, ". \t")];

    g_string_append_c(path, '/');
    g_string_append_uri_escaped(path, is_all_suffix ? name : bare, "!$&'()+,=:@", TRUE);
}

/* Hosts differ in whether an empty name, a ";parameter" or an escaped slash counts. A deny has to hold for them all. */
char *secret_path_normalise(const char *path) {
    g_autofree char *decoded = g_uri_unescape_string(path, NULL);
    if (!decoded || may_climb(decoded) || strchr(path, '#'))
        return NULL;

    GString *normal = g_string_new("");
    g_auto(GStrv) names = g_strsplit(decoded, "/", -1);
    for (char **name = names; *name; name++) {
        *strchrnul(*name, ';') = '\0';
        if (**name)
            append_name(normal, *name);
    }
    return g_string_free(normal, FALSE);
}

static bool path_is_plain(const char *path) {
    if (!path)
        return true;

    g_autofree char *normal = secret_path_normalise(path);
    return normal && !strpbrk(path, "?* ") && !strstr(path, "//");
}

static char *canonical_form(const SecretTarget *written, GError **error) {
    g_autofree char *endpoint = net_parse(written->endpoint, error);
    if (!endpoint)
        return NULL;

    guint16 port;
    g_autofree char *host = net_host(endpoint, &port);

    g_autofree char *path = written->path ? secret_path_normalise(written->path) : NULL;
    return secret_target_join(written->name, host, port, path);
}

char *secret_target_parse(const char *text, GError **error) {
    /* People paste URLs. */
    g_autoptr(GString) without_scheme = g_string_new(text);
    g_string_replace(without_scheme, "@https://", "@", 1);

    g_auto(SecretTarget) written = secret_target_split(without_scheme->str);
    if (!written.name || !secret_name_is_valid(written.name) || !written.endpoint[0] || !path_is_plain(written.path)) {
        (void)fail(error, "'%s' is no secret with a host; " SECRET_FORM, text);
        return NULL;
    }
    return canonical_form(&written, error);
}

char *ssh_target_parse(const char *text, GError **error) {
    g_auto(SecretTarget) written = secret_target_split(text);
    bool has_bad_user = written.name && (!written.name[0] || strpbrk(written.name, " *,"));
    if (has_bad_user || !written.endpoint[0] || written.path) {
        (void)fail(error, "'%s' is no destination for ssh; " SSH_FORM, text);
        return NULL;
    }
    return canonical_form(&written, error);
}

bool secret_target_covers(const char *outer, const char *inner) {
    g_auto(SecretTarget) wide = secret_target_split(outer);
    g_auto(SecretTarget) narrow = secret_target_split(inner);
    if (wide.name && g_strcmp0(wide.name, narrow.name) != 0)
        return false;
    if (!net_covers(wide.endpoint, narrow.endpoint))
        return false;

    return !wide.path || (narrow.path && path_within(narrow.path, wide.path));
}
