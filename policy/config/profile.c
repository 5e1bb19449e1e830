#include "policy/config/profile.h"

#include "base/path.h"
#include "base/places.h"
#include "policy/config/rulefile.h"
#include "policy/config/target.h"
#include "policy/rules/guard.h"

#include <fcntl.h>
#include <string.h>
#include <sys/stat.h>

enum { MAX_INCLUDE_DEPTH = 16 };

#define LETTERS G_CSET_a_2_z G_CSET_A_2_Z G_CSET_DIGITS

typedef enum { SOURCE_SHIPPED, SOURCE_USER, SOURCE_TRUSTED_PROJECT, SOURCE_PROJECT } Source;

typedef struct {
    Rule rule;
    GPtrArray *trail; /* the symlinks between the written target and the canonical one */
    bool is_shipped;
} Entry;

struct Profiles {
    Setup *setup;
    Guards *guards;
    GPtrArray *entries;
    GHashTable *loaded; /* name → whether it is still being read */
    guint depth;
};

typedef struct {
    Profiles *profiles;
    Source source;
    bool replaces, has_untrusted;
} Reading;

static void entry_free(gpointer data) {
    Entry *entry = data;
    g_free(entry->rule.target);
    g_free(entry->rule.origin);
    g_ptr_array_unref(entry->trail);
    g_free(entry);
}

Profiles *profiles_new(Setup *setup, Guards *guards) {
    Profiles profiles = {setup, guards, g_ptr_array_new_with_free_func(entry_free),
                         g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL), 0};
    return g_memdup2(&profiles, sizeof profiles);
}

void profiles_free(Profiles *profiles) {
    g_ptr_array_unref(profiles->entries);
    g_hash_table_unref(profiles->loaded);
    g_free(profiles);
}

/* In /tmp and /run, programs name their folders after the user. */
static char *expand_user(const char *text) {
    GString *expanded = g_string_new(text);
    g_autofree char *uid = g_strdup_printf("%u", getuid());
    g_string_replace(expanded, "$UID", uid, 0);
    if (strstr(text, "$USER"))
        g_string_replace(expanded, "$USER", g_get_user_name(), 0);
    return g_string_free(expanded, FALSE);
}

static bool read_rule(Reading *reading, Effect effect, const RuleLine *line, GError **error) {
    Setup *setup = reading->profiles->setup;
    bool is_shipped = reading->source == SOURCE_SHIPPED,
         counts = reading->source != SOURCE_PROJECT || effect != EFFECT_ALLOW;
    reading->has_untrusted = reading->has_untrusted || !counts;
    if (effect == EFFECT_ALLOW && g_str_equal(line->key, "env")) {
        if (!line->value[0] || line->value[strspn(line->value, LETTERS "_*")])
            return fail(error, "'%s' is no variable's name; write one name a line, with * for any letters",
                        line->value);
        if (counts)
            g_hash_table_insert(setup->variables, g_strdup(line->value), g_strdup(line->origin));
        return true;
    }

    Rule rule = {.effect = effect, .warns = is_shipped};
    g_autoptr(GPtrArray) trail = g_ptr_array_new_with_free_func(g_free);
    if (!kind_parse(line->key, &rule.kind, error))
        return false;
    g_autofree char *text = is_shipped && strchr(line->value, '$') ? expand_user(line->value) : g_strdup(line->value);
    g_autofree char *target = target_parse(rule.kind, text, setup->project ?: places_home(), trail, error);
    if (!target || !counts)
        return target != NULL;
    if (target[0] == '/' && strpbrk(text, "*?$") && access(target, F_OK) < 0)
        return fail(error, "a path takes no wildcards or variables; name the file or its folder, with ~ for home");

    rule.origin = g_strdup(line->origin);
    struct stat st; /* Most shipped rules are bars, which do not need the look. */
    bool is_seen = kind_is_file(rule.kind) && (effect == EFFECT_ALLOW || !is_shipped) && stat(target, &st) == 0;
    rule.is_file = kind_is_file(rule.kind) && !(is_seen && S_ISDIR(st.st_mode));
    rule.is_absent = effect == EFFECT_ALLOW && !is_seen;
    rule.deliberate = effect == EFFECT_ALLOW && (!is_shipped || path_below(target, places_home()));
    rule.unguarded = is_shipped;
    rule.target = g_steal_pointer(&target);
    g_ptr_array_add(reading->profiles->entries,
                    g_memdup2(&(Entry){rule, g_steal_pointer(&trail), is_shipped}, sizeof(Entry)));
    return true;
}

static bool read_default(Setup *setup, const char *text, GError **error) {
    size_t length = strspn(text, LETTERS "_");
    if (!length || text[length] != '=')
        return fail(error, "write set = NAME=VALUE");
    g_autofree char *name = g_strndup(text, length);
    setup->defaults = g_environ_setenv(setup->defaults, name, text + length + 1, FALSE);
    return true;
}

static bool read_header(Reading *reading, const RuleLine *line, GError **error) {
    Setup *setup = reading->profiles->setup;
    if (g_str_equal(line->key, "include"))
        return profiles_load(reading->profiles, line->value, error);
    if (g_str_equal(line->key, "set"))
        return read_default(setup, line->value, error);
    if (g_str_equal(line->key, "sandbox-flag")) {
        setup->sandbox_flag = setup->sandbox_flag ?: g_strdup(line->value);
        return true;
    }
    if (!g_str_equal(line->key, "replace"))
        return fail(error, "unknown key '%s'; use include, replace, set or sandbox-flag", line->key);
    reading->replaces = g_ascii_strcasecmp(line->value, "true") == 0;
    return reading->replaces || g_ascii_strcasecmp(line->value, "false") == 0 || fail(error, "use true or false");
}

static bool read_cache(Setup *setup, const RuleLine *line, GError **error) {
    size_t length = strspn(line->value, LETTERS "_");
    if (!g_str_equal(line->key, "variable") || !length || !strchr("=", line->value[length]))
        return fail(error, "write variable = NAME, or variable = NAME=PREFIX");
    g_ptr_array_add(setup->caches, g_strdup(line->value));
    return true;
}

static bool on_line(const RuleLine *line, void *data, GError **error) {
    static const char *const effects[] = {
        [EFFECT_DENY] = "deny", [EFFECT_ASK] = "ask", [EFFECT_ALLOW] = "allow", [EFFECT_QUIET] = "quiet"};
    Reading *reading = data;
    bool is_project = reading->source >= SOURCE_TRUSTED_PROJECT;
    for (Effect effect = EFFECT_DENY; effect <= (is_project ? EFFECT_ALLOW : EFFECT_QUIET); effect++)
        if (g_str_equal(line->section, effects[effect]))
            return read_rule(reading, effect, line, error);
    if (!line->section[0])
        return fail(error, "this comes before any section; put it under [allow], [ask] or [deny]");
    if (is_project)
        return fail(error, "unknown section [%s]; use [allow], [ask] or [deny]", line->section);
    if (g_str_equal(line->section, "profile"))
        return read_header(reading, line, error);
    if (g_str_equal(line->section, "cache"))
        return read_cache(reading->profiles->setup, line, error);
    if (g_str_equal(line->section, "guard"))
        return guards_add(reading->profiles->guards, line->key, line->value, line->origin, error);
    if (g_str_equal(line->section, "places"))
        return known_places_add(policy_places(reading->profiles->setup->policy), line->key, line->value, error);
    return fail(error,
                "unknown section [%s]; use [allow], [ask], [deny], [quiet], [guard], [places], [cache] or [profile]",
                line->section);
}

/* The places where a profile may be, from the user's down to the shipped one. */
static GStrv locations(const char *name) {
    g_autofree char *file = g_strconcat(name, ".ini", NULL);
    g_autofree char *own = places_config_dir();
    g_autofree char *shipped = places_data("profiles");
    GPtrArray *paths = g_ptr_array_new();
    g_ptr_array_add(paths, g_build_filename(own, file, NULL));
    for (const char *const *directory = g_get_system_config_dirs(); *directory; directory++)
        if (**directory == '/')
            g_ptr_array_add(paths, g_build_filename(*directory, "askfirst", file, NULL));
    g_ptr_array_add(paths, g_build_filename(shipped, file, NULL));
    g_ptr_array_add(paths, NULL);
    return (GStrv)g_ptr_array_free(paths, FALSE);
}

/* A dangling symlink counts, so that it gives an error and does not pass for no rules. */
static bool is_present(const char *path) {
    return faccessat(AT_FDCWD, path, F_OK, AT_SYMLINK_NOFOLLOW) == 0 ||
           (errno != ENOENT && errno != ENOTDIR && errno != EACCES);
}

bool profiles_exists(const char *name) {
    g_auto(GStrv) paths = name[0] && !name[strspn(name, LETTERS "._+-")] ? locations(name) : NULL;
    for (char **path = paths; path && *path; path++)
        if (is_present(*path))
            return true;
    return false;
}

bool profiles_load(Profiles *profiles, const char *name, GError **error) {
    gpointer is_open;
    if (g_hash_table_lookup_extended(profiles->loaded, name, NULL, &is_open))
        return !is_open || fail(error, "the profile '%s' includes itself, in a cycle; remove this include", name);
    if (profiles->depth == MAX_INCLUDE_DEPTH)
        return fail(error, "includes nest more than %d deep", MAX_INCLUDE_DEPTH);
    if (!profiles_exists(name)) {
        g_autofree char *own = places_config_dir();
        return fail(error, "there is no profile '%s'; a profile is a file NAME.ini in %s", name, own);
    }

    g_hash_table_insert(profiles->loaded, g_strdup(name), GINT_TO_POINTER(true));
    profiles->depth++;
    g_auto(GStrv) paths = locations(name);
    Reading reading = {.profiles = profiles};
    for (char **path = paths; *path && !reading.replaces; path++) {
        if (!is_present(*path))
            continue;
        reading.source = path[1] ? SOURCE_USER : SOURCE_SHIPPED;
        g_autofree char *text = rulefile_read(*path, error);
        if (!text || !rulefile_parse(*path, text, on_line, &reading, error))
            return false;
    }
    profiles->depth--;
    g_hash_table_insert(profiles->loaded, g_strdup(name), GINT_TO_POINTER(false));
    return true;
}

bool profiles_load_project(Profiles *profiles, const char *path, const char *text, bool trusted, GError **error) {
    Reading reading = {.profiles = profiles, .source = trusted ? SOURCE_TRUSTED_PROJECT : SOURCE_PROJECT};
    if (!rulefile_parse(path, text, on_line, &reading, error))
        return false;
    if (reading.has_untrusted)
        g_ptr_array_add(
            profiles->setup->notes,
            g_strdup_printf("the [allow] section of %s does not apply until you accept it with: askfirst trust", path));
    return true;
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

static void apply_allow(Setup *setup, const Entry *entry) {
    if (entry->is_shipped && path_within(places_home(), entry->rule.target))
        return; /* A home under /opt is still closed. */
    if (!profiles_could_redirect(setup->policy, entry->trail))
        policy_add(setup->policy, &entry->rule);
    else if (!entry->is_shipped)
        g_ptr_array_add(
            setup->notes,
            g_strdup_printf(
                "%s does not apply: it passes through a symlink that a run could have made; if you mean %s, name that",
                entry->rule.origin, entry->rule.target));
}

void profiles_apply(const Profiles *profiles) {
    for (int linked = 0; linked <= 1; linked++) { /* Whether a link is safe depends on the rules that have none. */
        for (guint i = 0; i < profiles->entries->len; i++) {
            const Entry *entry = profiles->entries->pdata[i];
            if (entry->rule.effect != EFFECT_ALLOW && !linked)
                policy_add_restriction(profiles->setup->policy, &entry->rule, entry->trail);
            else if (entry->rule.effect == EFFECT_ALLOW && (entry->trail->len > 0) == linked)
                apply_allow(profiles->setup, entry);
        }
    }
}
