#include "policy/rules/capability.h"

#include "base/path.h"
#include "policy/rules/net.h"

static const char *const kinds[] = {"read", "write", "exec", "net", "listen", "socket", "device", NULL};
static const char *const scopes[] = {"once", "run", "project", "always", NULL};

const char *verdict_name(Verdict verdict) {
    static const char *const names[] = {[VERDICT_ALLOW] = "allow", [VERDICT_ASK] = "ask", [VERDICT_DENY] = "deny"};
    return names[verdict];
}

bool verdict_parse(const char *name, Verdict *verdict, GError **error) {
    if (g_str_equal(name, verdict_name(VERDICT_ALLOW)))
        *verdict = VERDICT_ALLOW;
    else if (g_str_equal(name, verdict_name(VERDICT_DENY)))
        *verdict = VERDICT_DENY;
    else
        return fail(error, "unknown verdict '%s'; use allow or deny", name);

    return true;
}

const char *kind_name(Kind kind) {
    return kind == KIND_URL ? "url" : kinds[kind];
}

const char *scope_name(Scope scope) {
    return scopes[scope];
}

static int name_find(const char *const *names, const char *what, const char *name, GError **error) {
    for (int i = 0; names[i]; i++)
        if (g_ascii_strcasecmp(names[i], name) == 0)
            return i;
    g_autofree char *choices = g_strjoinv(", ", (char **)names);
    g_set_error(error, ASKFIRST_ERROR, 0, "unknown %s '%s'; use one of %s", what, name, choices);
    return -1;
}

bool kind_parse(const char *name, Kind *kind, GError **error) {
    int index = name_find(kinds, "kind", name, error);
    if (index >= 0)
        *kind = index;
    return index >= 0;
}

bool kind_parse_asked(const char *name, Kind *kind, GError **error) {
    *kind = KIND_URL;
    return g_ascii_strcasecmp(name, kind_name(KIND_URL)) == 0 || kind_parse(name, kind, error);
}

bool scope_parse(const char *name, Scope *scope, GError **error) {
    int index = name_find(scopes, "scope", name, error);
    if (index >= 0)
        *scope = index;
    return index >= 0;
}

bool kind_is_file(Kind kind) {
    return kind == KIND_READ || kind == KIND_WRITE || kind == KIND_EXEC;
}

bool kind_includes(Kind held, Kind wanted) {
    return held == wanted || (wanted == KIND_READ && kind_is_file(held));
}

bool target_covers(Kind kind, const char *outer, const char *inner) {
    if (kind == KIND_NET)
        return net_covers(outer, inner);
    if (outer[0] == '/')
        return path_within(inner, outer);
    return g_str_equal(outer, inner) || (kind == KIND_LISTEN && g_str_equal(outer, "*"));
}
