#include "secrets/lender/purpose.h"

#include "policy/rules/secret_target.h"
#include "secrets/lender/graphql.h"

#include <jansson.h>
#include <string.h>

#define REFS "/info/refs"
#define FETCH "/git-upload-pack"
#define PUSH "/git-receive-pack"
#define LFS "/info/lfs/"
#define LFS_BATCH LFS "objects/batch"

/* Anywhere else, the name could be that of a file which a POST makes. */
#define GRAPHQL_PATH "^(/api)?(/v[0-9]+)?/graphql(/v[0-9]+)?/?$"

enum { MAX_PATH = 2048 };

static const char *const method_overrides[] = {"x-http-method", "x-http-method-override", "x-method-override", NULL};
static const char *const path_overrides[] = {"x-original-url", "x-rewrite-url", NULL};

void purpose_clear(Purpose *purpose) {
    g_clear_pointer(&purpose->path, g_free);
}

static char *path_of(const Head *request) {
    return g_strndup(request->target, strcspn(request->target, "?"));
}

static const char *query_of(const Head *request) {
    const char *mark = strchr(request->target, '?');
    return mark ? mark + 1 : "";
}

/* Behind CGI, "_" and "-" in a field's name are one. */
static bool has_any_field(const Head *request, const char *const *names) {
    for (guint i = 0; i < request->fields->len; i++) {
        g_autofree char *name = g_ascii_strdown(g_array_index(request->fields, Field, i).name, -1);
        if (g_strv_contains(names, g_strdelimit(name, "_", '-')))
            return true;
    }
    return false;
}

static bool has_type(const Head *request, const char *type) {
    const char *value = head_value(request, "Content-Type");
    if (!value)
        return false;

    g_autofree char *bare = g_strndup(value, strcspn(value, "; "));
    return g_ascii_strcasecmp(bare, type) == 0;
}

/* The path */

static char *normalise(const char *path, GError **error) {
    char *normal = secret_path_normalise(path);
    if (!normal)
        (void)fail(error, "its path has a dot segment, a backslash, a # or a bad escape");
    return normal;
}

/* How much of the path is the repository's, or -1 if the request is not git's. */
static gssize repository_length(const char *path) {
    static const char *const endings[] = {REFS, FETCH, PUSH};
    const char *lfs = strstr(path, LFS);
    if (lfs)
        return lfs - path;

    for (size_t i = 0; i < G_N_ELEMENTS(endings); i++)
        if (g_str_has_suffix(path, endings[i]))
            return (gssize)(strlen(path) - strlen(endings[i]));
    return -1;
}

/* Bodies */

static bool is_graphql(const char *path) {
    return g_regex_match_simple(GRAPHQL_PATH, path, G_REGEX_RAW, 0);
}

/* Any other member could name a stored mutation, or be "query" again to a parser that ignores case. */
static bool is_graphql_query(json_t *operation) {
    const char *document;
    json_t *ignored;
    if (json_unpack(operation, "{s:s, s?o, s?o !}", "query", &document, "variables", &ignored, "operationName",
                    &ignored) != 0)
        return false;
    return graphql_only_queries(document);
}

static bool are_graphql_queries(json_t *body) {
    if (!json_is_array(body))
        return is_graphql_query(body);

    for (size_t i = 0; i < json_array_size(body); i++)
        if (!is_graphql_query(json_array_get(body, i)))
            return false;
    return json_array_size(body) > 0;
}

static bool is_lfs_download(json_t *body) {
    static const char *const members[] = {"operation", "transfers", "ref", "objects", "hash_algo", NULL};
    const char *name;
    json_t *value;
    json_object_foreach(body, name, value) {
        if (!g_strv_contains(members, name))
            return false;
    }
    return g_strcmp0(json_string_value(json_object_get(body, "operation")), "download") == 0;
}

bool purpose_depends_on_body(const Head *request) {
    if (!g_str_equal(request->method, "POST") || query_of(request)[0] || head_count(request, "Content-Encoding") > 0)
        return false;

    g_autofree char *path = path_of(request);
    if (g_str_has_suffix(path, LFS_BATCH))
        return has_type(request, "application/vnd.git-lfs+json");
    return is_graphql(path) && has_type(request, "application/json");
}

static bool body_only_reads(const char *path, const GString *body) {
    json_auto_t *json = json_loadb(body->str, body->len, JSON_REJECT_DUPLICATES, NULL);
    if (!json)
        return false;
    return is_graphql(path) ? are_graphql_queries(json) : is_lfs_download(json);
}

/* Reading or changing */

/* PHP reads a dot, a space or a bracket in a name as "_", and Google's APIs have a name of their own. */
static bool overrides_method(const char *name) {
    return g_regex_match_simple("^ *[_. []method\\b|httpmethod", name, G_REGEX_RAW | G_REGEX_CASELESS, 0);
}

/* `path` is normalised, since the host may do that too. */
static bool parameter_only_reads(const char *path, const char *name, const char *value) {
    if (overrides_method(name))
        return false;

    /* A push starts with this, and so is asked about once. */
    if (g_str_has_suffix(path, REFS) && g_str_equal(name, "service"))
        return g_str_equal(value, "git-upload-pack");
    if (strcasestr(path, "graphql") && g_str_equal(name, "query"))
        return graphql_only_queries(value);
    if (!is_graphql(path))
        return true;
    return g_str_equal(name, "variables") || g_str_equal(name, "operationName");
}

static bool query_only_reads(const char *path, const char *query) {
    g_auto(GStrv) parameters = g_strsplit_set(query, "&;", -1);
    for (char **parameter = parameters; *parameter; parameter++) {
        char *rest = g_strdelimit(*parameter, "+", ' ');
        g_autofree char *name = g_uri_unescape_string(strsep(&rest, "="), NULL);
        g_autofree char *value = g_uri_unescape_string(rest ? rest : "", NULL);
        if (!name || !value || !parameter_only_reads(path, name, value))
            return false;
    }
    return true;
}

static bool has_body(const Head *request) {
    const char *length = head_value(request, "Content-Length");
    return head_count(request, "Transfer-Encoding") > 0 || (length && !g_str_equal(length, "0"));
}

static bool only_reads(const Head *request, const char *path, const char *normal_path, const GString *body) {
    if (has_any_field(request, method_overrides))
        return false;

    /* A host may take parameters from such a body, or take the body for a second request. */
    if (g_str_equal(request->method, "GET") || g_str_equal(request->method, "HEAD"))
        return !has_body(request) && query_only_reads(normal_path, query_of(request));

    /* Some hosts ignore all that follows a semicolon, and the rest of this goes by how the path ends. */
    if (strchr(path, ';') || strcasestr(path, "%3b"))
        return false;
    if (purpose_depends_on_body(request))
        return body && body_only_reads(path, body);
    if (!g_str_equal(request->method, "POST") || query_of(request)[0])
        return false;
    return g_str_has_suffix(path, FETCH) && has_type(request, "application/x-git-upload-pack-request");
}

bool purpose_of(const Head *request, const GString *body, Purpose *purpose, GError **error) {
    g_autofree char *path = path_of(request);
    if (strlen(path) > MAX_PATH)
        return fail(error, "its path is longer than %d bytes", MAX_PATH);
    if (has_any_field(request, path_overrides))
        return fail(error, "a field of its header names another path");

    g_autofree char *whole = normalise(path, error);
    if (!whole)
        return false;

    purpose->changes = !only_reads(request, path, whole, body);
    gssize length = repository_length(path);
    purpose->is_repository = length > 0;
    if (!purpose->is_repository) {
        purpose->path = g_steal_pointer(&whole);
        return true;
    }

    path[length] = '\0';
    purpose->path = normalise(path, error);
    return purpose->path != NULL;
}
