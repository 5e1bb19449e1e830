#include "policy/config/written_rule.h"

#include "base/path.h"
#include "base/places.h"
#include "policy/config/target.h"
#include "policy/rules/scratch.h"

#include <string.h>
#include <sys/stat.h>

bool rule_source_is_project(RuleSource source) {
    return source == SOURCE_TRUSTED_PROJECT || source == SOURCE_UNTRUSTED_PROJECT;
}

/* In /tmp and /run, programs name their folders after the user. Only shipped profiles may use these variables. */
static char *expand_user(const char *text, RuleSource source) {
    if (source != SOURCE_SHIPPED || !strchr(text, '$'))
        return g_strdup(text);

    GString *expanded = g_string_new(text);
    g_autofree char *uid = g_strdup_printf("%u", getuid());
    g_string_replace(expanded, "$UID", uid, 0);

    /* Finding the user's name may load a name service, so it is done only on demand. */
    if (strstr(text, "$USER"))
        g_string_replace(expanded, "$USER", g_get_user_name(), 0);
    return g_string_free(expanded, FALSE);
}

static bool is_shipped_restriction(const WrittenRule *written) {
    return written->source == SOURCE_SHIPPED && written->rule.effect != EFFECT_ALLOW;
}

/* Every start reads hundreds of rules, and nearly all name a path that passes no symlink. False for any other. */
static bool find_plain_target(WrittenRule *written, const char *base, Lookups *lookups) {
    if (!kind_is_file(written->rule.kind) && written->rule.kind != KIND_MASK)
        return false;
    if (!written->text[0])
        return false;

    g_autofree char *absolute = path_expand(written->text, places_home(), base);
    g_autofree char *plain = path_join_plainly("/", absolute);
    mode_t type = 0;
    if (!plain || !lookups_is_canonical(lookups, plain, &type))
        return false;

    written->rule.target = g_steal_pointer(&plain);
    if (!is_shipped_restriction(written)) {
        written->file_type = type;
        written->is_missing = type == 0;
    }
    return true;
}

static void look_up_path(WrittenRule *written) {
    if (written->rule.target[0] != '/' || is_shipped_restriction(written))
        return;

    struct stat st;
    if (stat(written->rule.target, &st) == 0)
        written->file_type = st.st_mode & S_IFMT;
    else
        written->is_missing = errno != EACCES; /* A folder that is closed to the user may well hold the path. */
}

static bool find_target(WrittenRule *written, const char *base, Lookups *lookups, GError **error) {
    if (find_plain_target(written, base, lookups))
        return true;

    written->rule.target = target_parse(written->rule.kind, written->text, base, written->trail, error);
    if (!written->rule.target)
        return false;

    look_up_path(written);
    return true;
}

static void set_flags(WrittenRule *written) {
    Rule *rule = &written->rule;
    bool is_shipped = written->source == SOURCE_SHIPPED;
    rule->warns = is_shipped;
    rule->unguarded = is_shipped;
    rule->is_file = kind_is_file(rule->kind) && !S_ISDIR(written->file_type);
    if (rule->effect != EFFECT_ALLOW)
        return;

    rule->is_absent = !kind_is_file(rule->kind) || written->file_type == 0;
    rule->shares = kind_is_file(rule->kind) && !rule_source_is_project(written->source);
    rule->deliberate = !is_shipped || path_below(rule->target, places_home());
}

WrittenRule *written_rule_new(const RuleLine *line, Effect effect, RuleSource source, const char *base,
                              Lookups *lookups, GError **error) {
    g_autoptr(WrittenRule) written = g_new0(WrittenRule, 1);
    written->source = source;
    written->text = expand_user(line->value, source);
    written->is_quoted = line->is_quoted;
    written->trail = g_ptr_array_new_with_free_func(g_free);

    Rule *rule = &written->rule;
    rule->effect = effect;
    rule->origin = g_strdup(line->origin);
    if (!kind_parse(line->key, &rule->kind, error))
        return NULL;
    if (!find_target(written, base, lookups, error))
        return NULL;

    set_flags(written);
    return g_steal_pointer(&written);
}

void written_rule_free(WrittenRule *written) {
    g_free(written->rule.target);
    g_free(written->rule.origin);
    g_free(written->text);
    g_ptr_array_unref(written->trail);
    g_free(written);
}

bool written_rule_is_own_restriction(const WrittenRule *written) {
    if (written->source == SOURCE_SHIPPED)
        return false;
    return written->rule.effect == EFFECT_DENY || written->rule.effect == EFFECT_ASK;
}

static bool run_could_replace(const Policy *policy, const char *link) {
    if (scratch_root(link) && !path_within(link, places_home()))
        return true;

    Query query = {.kind = KIND_WRITE, .target = link, .role = ROLE_AGENT};
    return policy_decide(policy, &query).verdict == VERDICT_ALLOW;
}

bool trail_could_be_redirected(const Policy *policy, const GPtrArray *trail) {
    /* Of each pair in a trail, the first is where the link lies. */
    for (guint i = 0; i < trail->len; i += 2) {
        if (run_could_replace(policy, trail->pdata[i]))
            return true;
    }
    return false;
}

static void apply_allow(const WrittenRule *written, Policy *policy, GPtrArray *notes) {
    const Rule *rule = &written->rule;
    bool is_shipped = written->source == SOURCE_SHIPPED;

    /* A home that lies in a system folder, such as /opt, stays closed. */
    if (is_shipped && path_within(places_home(), rule->target))
        return;

    if (!trail_could_be_redirected(policy, written->trail)) {
        policy_add(policy, rule);
        return;
    }

    if (!is_shipped)
        g_ptr_array_add(notes, g_strdup_printf("%s does not apply: it passes through a symlink that a run could have "
                                               "made; if you mean %s, name that",
                                               rule->origin, rule->target));
}

static void close_to_commands(const WrittenRule *written, Policy *policy) {
    const Rule *allow = &written->rule;
    g_autofree char *origin = g_strconcat("[private] at ", allow->origin, NULL);
    Rule deny = {
        .effect = EFFECT_DENY,
        .kind = KIND_READ,
        .audience = AUDIENCE_COMMANDS,
        .target = allow->target,
        .origin = origin,
        .is_file = allow->is_file,
    };
    policy_add_restriction(policy, &deny, written->trail);
}

void written_rules_apply(const GPtrArray *rules, Policy *policy, GPtrArray *notes) {
    for (guint i = 0; i < rules->len; i++) {
        const WrittenRule *written = rules->pdata[i];
        if (written->rule.audience == AUDIENCE_AGENT && kind_is_file(written->rule.kind))
            close_to_commands(written, policy);

        if (written->rule.effect != EFFECT_ALLOW)
            policy_add_restriction(policy, &written->rule, written->trail);
        else if (written->trail->len == 0)
            apply_allow(written, policy, notes);
    }

    /* Allows that pass through a symlink come last, since the other rules decide whether a run can write that link. */
    for (guint i = 0; i < rules->len; i++) {
        const WrittenRule *written = rules->pdata[i];
        if (written->rule.effect == EFFECT_ALLOW && written->trail->len > 0)
            apply_allow(written, policy, notes);
    }
}
