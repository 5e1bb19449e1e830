#include "protocol/grant.h"

#include "base/disk.h"
#include "policy/config/identity.h"
#include "policy/scan/scan.h"
#include "protocol/protocol.h"

#include <string.h>

bool grant_target_is_valid(const Grant *grant) {
    if (kind_is_file(grant->kind) || grant->kind == KIND_MASK)
        return grant->target[0] == '/';
    return grant->target[0] != '\0';
}

static bool scope_has_its_owner(const Grant *grant) {
    if (grant->scope == SCOPE_ALWAYS)
        return true;
    if (grant->scope == SCOPE_PROJECT)
        return grant->project != NULL;
    return grant->run != NULL;
}

bool grant_from_variant(GVariant *fields, Grant *grant, GError **error) {
    const char *kind = NULL;
    const char *scope = NULL;
    const char *verdict = NULL;
    Grant read = {.label = field_get(fields, "label")};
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
    if (!holder_name_check(read.agent, error))
        return false;
    if (!kind_parse(kind, &read.kind, error))
        return false;
    if (!scope_parse(scope, &read.scope, error))
        return false;
    if (!verdict_parse(verdict, &read.verdict, error))
        return false;

    if (!grant_target_is_valid(&read))
        return fail(error, "the target '%s' is not in its canonical form", read.target);
    if (!scope_has_its_owner(&read))
        return fail(error, "a grant with the scope '%s' must name its project or run", scope);

    *grant = read;
    return true;
}

GVariant *grant_to_variant(const Grant *grant, Decider by) {
    GVariantBuilder fields = G_VARIANT_BUILDER_INIT(G_VARIANT_TYPE_VARDICT);
    field_text(&fields, "agent", grant->agent);
    field_bytes(&fields, "project", grant->project);
    field_text(&fields, "run", grant->run);
    field_text(&fields, "kind", kind_name(grant->kind));
    field_bytes(&fields, "target", grant->target);
    field_bytes(&fields, "label", grant->label);
    field_text(&fields, "scope", scope_name(grant->scope));
    field_text(&fields, "verdict", verdict_name(grant->verdict));
    field_number(&fields, "expires", grant->expires);
    field_text(&fields, "by", decider_name(by));
    return g_variant_builder_end(&fields);
}

bool grant_is_for(const Grant *grant, const char *agent, const char *project, const char *repository, const char *run) {
    g_autofree char *own = holder_agent(grant->agent);
    if (!g_str_equal(own, agent))
        return false;
    if (grant->project && g_strcmp0(grant->project, project) != 0 && g_strcmp0(grant->project, repository) != 0)
        return false;

    return !grant->run || g_strcmp0(grant->run, run) == 0;
}

void grant_add_to_policy(const Grant *grant, Policy *policy) {
    g_autofree char *origin = g_strconcat("grant ", grant->id, NULL);
    const char *server = grant->agent ? holder_server(grant->agent) : NULL;
    Rule rule = {
        .effect = grant->verdict == VERDICT_ALLOW ? EFFECT_ALLOW : EFFECT_DENY,
        .kind = grant->kind,
        .audience = server ? AUDIENCE_SERVER : AUDIENCE_RUN,
        .server = g_intern_string(server),
        .target = (char *)grant->target,
        .origin = origin,
        .grant = (char *)grant->id,
        .expires = grant->expires,
        .is_lasting = grant->scope >= SCOPE_PROJECT,
        .deliberate = true,
        .is_file = kind_is_file(grant->kind) && !path_is_directory(grant->target),
    };
    policy_add(policy, &rule);
    scan_guard_masked_file(policy, &rule);
}
