#include "policy/rules/capability.h"

#include "base/path.h"
#include "policy/rules/net.h"
#include "policy/rules/secret_target.h"

/* These are in the order of their enums. "url" is left out, since no rule or grant may have that kind. */
static const char *const kinds[] = {"read", "write",       "exec",   "net", "listen", "socket", "device",
                                    "mask", "secret-read", "secret", "ssh", "sign",   NULL};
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
    if (kind == KIND_URL)
        return "url";
    return kinds[kind];
}

const char *scope_name(Scope scope) {
    return scopes[scope];
}

/* The index of `name` in `names`, or -1 with an error that offers them all. */
static int find_name(const char *const *names, const char *what, const char *name, GError **error) {
    for (int i = 0; names[i]; i++) {
        if (g_ascii_strcasecmp(names[i], name) == 0)
            return i;
    }

    g_autofree char *choices = g_strjoinv(", ", (char **)names);
    (void)fail(error, "unknown %s '%s'; use one of %s", what, name, choices);
    return -1;
}

bool kind_parse(const char *name, Kind *kind, GError **error) {
    int index = find_name(kinds, "kind", name, error);
    if (index < 0)
        return false;

    *kind = index;
    return true;
}

bool kind_parse_asked(const char *name, Kind *kind, GError **error) {
    if (g_ascii_strcasecmp(name, kind_name(KIND_URL)) != 0)
        return kind_parse(name, kind, error);

    *kind = KIND_URL;
    return true;
}

bool scope_parse(const char *name, Scope *scope, GError **error) {
    int index = find_name(scopes, "scope", name, error);
    if (index < 0)
        return false;

    *scope = index;
    return true;
}

bool kind_is_file(Kind kind) {
    return kind == KIND_READ || kind == KIND_WRITE || kind == KIND_EXEC;
}

bool kind_is_secret(Kind kind) {
    return kind == KIND_SECRET_READ || kind == KIND_SECRET;
}

bool kind_acts_as_user(Kind kind) {
    return kind_is_secret(kind) || kind == KIND_SSH;
}

bool kind_includes(Kind held, Kind wanted) {
    if (held == wanted)
        return true;
    if (wanted == KIND_SECRET_READ)
        return held == KIND_SECRET;
    return wanted == KIND_READ && kind_is_file(held);
}

bool target_covers(Kind kind, const char *outer, const char *inner) {
    if (kind == KIND_NET)
        return net_covers(outer, inner);
    if (kind_acts_as_user(kind))
        return secret_target_covers(outer, inner);
    if (outer[0] == '/')
        return path_within(inner, outer);
    if (kind == KIND_LISTEN && g_str_equal(outer, "*"))
        return true;
    if (kind == KIND_LISTEN && g_str_equal(outer, net_listen_port(inner)))
        return true;
    return g_str_equal(outer, inner);
}
