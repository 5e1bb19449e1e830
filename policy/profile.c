#include "policy/profile.h"

#include "policy/path.h"
#include "policy/places.h"
#include "policy/rulefile.h"

typedef struct {
    Rule rule;
    GPtrArray *trail; /* the symlinks between the written target and the canonical one */
} Entry;

struct Profiles {
    char *project;
    GPtrArray *entries, *caches;
};

static void entry_free(gpointer data) {
    Entry *entry = data;
    g_free(entry->rule.target);
    g_free(entry->rule.origin);
    g_ptr_array_unref(entry->trail);
    g_free(entry);
}

Profiles *profiles_new(const char *project) {
    Profiles *profiles = g_new0(Profiles, 1);
    profiles->project = g_strdup(project);
    profiles->entries = g_ptr_array_new_with_free_func(entry_free);
    profiles->caches = g_ptr_array_new_with_free_func(g_free);
    return profiles;
}

void profiles_free(Profiles *profiles) {
    g_free(profiles->project);
    g_ptr_array_unref(profiles->entries);
    g_ptr_array_unref(profiles->caches);
    g_free(profiles);
}

static bool effect_parse(const char *section, Effect *effect, GError **error) {
    static const char *const names[] = {
        [EFFECT_DENY] = "deny", [EFFECT_ASK] = "ask", [EFFECT_ALLOW] = "allow", [EFFECT_QUIET] = "quiet"};
    for (*effect = EFFECT_DENY; *effect <= EFFECT_QUIET; ++*effect)
        if (g_str_equal(section, names[*effect]))
            return true;
    return fail(error, "unknown section [%s]; use [allow], [ask], [deny] or [quiet]", section);
}

static bool on_line(const RuleLine *line, void *data, GError **error) {
    Profiles *profiles = data;
    if (g_str_equal(line->section, "cache") && g_str_equal(line->key, "variable")) {
        g_ptr_array_add(profiles->caches, g_strdup(line->value));
        return true;
    }
    Rule rule = {0};
    if (!effect_parse(line->section, &rule.effect, error) || !kind_parse(line->key, &rule.kind, error))
        return false;
    g_autoptr(GPtrArray) trail = g_ptr_array_new_with_free_func(g_free);
    rule.target = target_parse(rule.kind, line->value, profiles->project ?: places_home(), trail, error);
    if (!rule.target)
        return false;
    rule.origin = g_strdup(line->origin);
    rule.is_file = kind_is_file(rule.kind) && !path_is_directory(rule.target);
    g_ptr_array_add(profiles->entries, g_memdup2(&(Entry){rule, g_steal_pointer(&trail)}, sizeof(Entry)));
    return true;
}

bool profiles_load(Profiles *profiles, const char *name, GError **error) {
    g_autofree char *file = g_strconcat("profiles/", name, ".ini", NULL);
    g_autofree char *path = places_data(file);
    g_autofree char *text = rulefile_read(path, error);
    return text && rulefile_parse(path, text, on_line, profiles, error);
}

bool profiles_could_redirect(const Policy *policy, const GPtrArray *trail) {
    for (guint i = 0; i < trail->len; i += 2) {
        const char *link = trail->pdata[i];
        if ((places_scratch_root(link) && !path_within(link, places_home())) ||
            policy_decide(policy, &(Query){.kind = KIND_WRITE, .target = link}).verdict == VERDICT_ALLOW)
            return true;
    }
    return false;
}

void profiles_apply(const Profiles *profiles, Policy *policy) {
    g_autoptr(GPtrArray) linked = g_ptr_array_new();
    for (guint i = 0; i < profiles->entries->len; i++) {
        Entry *entry = profiles->entries->pdata[i];
        Rule rule = entry->rule;
        if (rule.effect == EFFECT_ALLOW) {
            if (entry->trail->len)
                g_ptr_array_add(linked, entry);
            else if (!path_within(places_home(), rule.target)) /* A home under /opt is still closed. */
                policy_add(policy, &rule);
            continue;
        }
        /* A bar holds at each symlink on the way too, or replacing the link would get round it. */
        policy_add(policy, &rule);
        for (guint j = 1; j < entry->trail->len; j += 2) {
            rule.target = entry->trail->pdata[j];
            policy_add(policy, &rule);
        }
    }
    for (guint i = 0; i < linked->len; i++) {
        const Entry *entry = linked->pdata[i];
        if (!profiles_could_redirect(policy, entry->trail) && !path_within(places_home(), entry->rule.target))
            policy_add(policy, &entry->rule);
    }
}

GPtrArray *profiles_caches(const Profiles *profiles) {
    return g_ptr_array_ref(profiles->caches);
}
