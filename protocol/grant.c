#include "protocol/grant.h"

#include "base/path.h"
#include "policy/config/identity.h"

#include <string.h>

#define ORIGIN "grant "

bool grant_target_is_valid(const Grant *grant) {
    return kind_is_file(grant->kind) ? grant->target[0] == '/' : grant->target[0] != '\0';
}

bool grant_from_variant(GVariant *fields, Grant *grant, GError **error) {
    const char *kind = NULL, *scope = NULL, *verdict = NULL;
    Grant read = {0};
    g_variant_lookup(fields, "id", "&s", &read.id);
    g_variant_lookup(fields, "agent", "&s", &read.agent);
    g_variant_lookup(fields, "project", "^&ay", &read.project);
    g_variant_lookup(fields, "run", "&s", &read.run);
    g_variant_lookup(fields, "kind", "&s", &kind);
    g_variant_lookup(fields, "target", "^&ay", &read.target);
    g_variant_lookup(fields, "scope", "&s", &scope);
    g_variant_lookup(fields, "verdict", "&s", &verdict);
    g_variant_lookup(fields, "expires", "x", &read.expires);
    if (!read.agent || !kind || !read.target || !scope || !verdict)
        return fail(error, "a grant needs an agent, a kind, a target, a scope and a verdict");
    if (!agent_name_check(read.agent, error) || !kind_parse(kind, &read.kind, error) ||
        !scope_parse(scope, &read.scope, error))
        return false;
    read.deny = g_str_equal(verdict, "deny");
    if (!read.deny && !g_str_equal(verdict, "allow"))
        return fail(error, "unknown verdict '%s'; use allow or deny", verdict);
    if (!grant_target_is_valid(&read))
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
