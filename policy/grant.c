#include "policy/grant.h"

#include "policy/identity.h"
#include "policy/path.h"

#include <string.h>

#define ORIGIN "grant "

static void take_string(const char *key, GVariant *value, const char *wanted, const char **string) {
    if (!g_str_equal(key, wanted))
        return;
    bool is_path = g_str_equal(key, "target") || g_str_equal(key, "project");
    if (g_variant_is_of_type(value, is_path ? G_VARIANT_TYPE_BYTESTRING : G_VARIANT_TYPE_STRING))
        *string = is_path ? g_variant_get_bytestring(value) : g_variant_get_string(value, NULL);
}

/* In one pass: each lookup would go through the whole dictionary, and a run may have thousands of grants. */
bool grant_from_variant(GVariant *fields, Grant *grant, GError **error) {
    const char *kind = NULL, *scope = NULL, *verdict = NULL;
    Grant read = {0};
    const struct {
        const char *key, **string;
    } strings[] = {{"agent", &read.agent}, {"kind", &kind},  {"target", &read.target},   {"scope", &scope},
                   {"verdict", &verdict},  {"id", &read.id}, {"project", &read.project}, {"run", &read.run}};
    g_variant_get_data(fields); /* Serializes it now: a later lookup would, and free the strings taken here. */
    for (gsize i = 0; i < g_variant_n_children(fields); i++) {
        g_autoptr(GVariant) entry = g_variant_get_child_value(fields, i);
        g_autoptr(GVariant) name = g_variant_get_child_value(entry, 0), boxed = g_variant_get_child_value(entry, 1);
        g_autoptr(GVariant) value = g_variant_get_variant(boxed);
        const char *key = g_variant_get_string(name, NULL);
        for (size_t j = 0; j < G_N_ELEMENTS(strings); j++)
            take_string(key, value, strings[j].key, strings[j].string);
        if (g_str_equal(key, "expires") && g_variant_is_of_type(value, G_VARIANT_TYPE_INT64))
            read.expires = g_variant_get_int64(value);
    }
    if (!read.agent || !kind || !read.target || !scope || !verdict)
        return fail(error, "a grant needs an agent, a kind, a target, a scope and a verdict");
    if (!agent_name_check(read.agent, error) || !kind_parse(kind, &read.kind, error) ||
        !scope_parse(scope, &read.scope, error))
        return false;
    read.deny = g_str_equal(verdict, "deny");
    if (!read.deny && !g_str_equal(verdict, "allow"))
        return fail(error, "unknown verdict '%s'; use allow or deny", verdict);
    if (!read.target[0] || (kind_is_file(read.kind) && read.target[0] != '/'))
        return fail(error, "the target '%s' is not in its canonical form", read.target);
    if ((read.scope == SCOPE_PROJECT && !read.project) || (read.scope <= SCOPE_RUN && !read.run))
        return fail(error, "a grant with the scope '%s' must name its project or run", scope);
    *grant = read;
    return true;
}

bool grant_is_for(const Grant *grant, const char *agent, const char *project, const char *run) {
    return g_str_equal(grant->agent, agent) && (!grant->project || g_strcmp0(grant->project, project) == 0) &&
           (!grant->run || g_strcmp0(grant->run, run) == 0);
}

void grant_add_to_policy(const Grant *grant, Policy *policy) {
    g_autofree char *origin = g_strconcat(ORIGIN, grant->id, NULL);
    policy_add(policy, &(Rule){
                           .effect = grant->deny ? EFFECT_DENY : EFFECT_ALLOW,
                           .kind = grant->kind,
                           .target = (char *)grant->target,
                           .origin = origin,
                           .expires = grant->expires,
                           .deliberate = true,
                           .is_file = kind_is_file(grant->kind) && !path_is_directory(grant->target),
                       });
}

const char *grant_id_of_rule(const Rule *rule) {
    return rule && g_str_has_prefix(rule->origin, ORIGIN) ? rule->origin + strlen(ORIGIN) : NULL;
}
