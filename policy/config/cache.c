#include "policy/config/cache.h"

#include "policy/config/profile_path.h"
#include "policy/config/profile_search.h"

#include <fnmatch.h>
#include <string.h>

static void share_free(gpointer data) {
    Share *share = data;
    g_free(share->name);
    g_free(share->origin);
    g_free(share->source);
    g_free(share);
}

static void mirror_rule_free(gpointer data) {
    MirrorRule *rule = data;
    g_free(rule->pattern);
    g_free(rule);
}

void cache_free(gpointer data) {
    Cache *cache = data;
    g_free(cache->variable);
    g_free(cache->also);
    g_free(cache->prefix);
    g_free(cache->origin);
    g_ptr_array_unref(cache->yours);
    g_ptr_array_unref(cache->shares);
    g_ptr_array_unref(cache->rules);
    g_ptr_array_unref(cache->commands);
    g_free(cache->stamp);
    g_free(cache->wrapper);
    g_free(cache->yours_variable);
    g_free(cache->own);
    g_free(cache->users);
    g_free(cache);
}

static bool read_variable(GPtrArray *caches, const RuleLine *line, GError **error) {
    size_t length = strspn(line->value, VARIABLE_CHARACTERS);
    char after = line->value[length];
    if (length == 0 || (after != '\0' && after != '='))
        return fail(error, "write variable = NAME, or variable = NAME=PREFIX");

    Cache *cache = g_new0(Cache, 1);
    cache->variable = g_strndup(line->value, length);
    if (after == '=' && line->value[length + 1])
        cache->prefix = g_strdup(line->value + length + 1);
    cache->origin = g_strdup(line->origin);
    cache->yours = g_ptr_array_new_with_free_func(g_free);
    cache->shares = g_ptr_array_new_with_free_func(share_free);
    cache->rules = g_ptr_array_new_with_free_func(mirror_rule_free);
    cache->commands = g_ptr_array_new_with_free_func((GDestroyNotify)g_strfreev);
    g_ptr_array_add(caches, cache);
    return true;
}

/* A path inside a cache, in its plainest spelling; or NULL. */
static char *read_inner_path(const char *text, GError **error) {
    g_auto(GStrv) names = g_strsplit(text, "/", -1);
    if (!text[0] || strchr("/~$", text[0]) || g_strv_contains((const char *const *)names, "..")) {
        (void)fail(error, "'%s' is no path inside the cache; write it from the cache's top, or . for all of it", text);
        return NULL;
    }

    g_autofree char *plain = g_canonicalize_filename(text, "/");
    if (g_str_equal(plain, "/"))
        return g_strdup(".");
    return g_strdup(plain + 1);
}

static bool read_share(Cache *cache, ShareType type, const RuleLine *line, GError **error) {
    char *name = read_inner_path(line->value, error);
    if (!name)
        return false;

    Share share = {.type = type, .name = name, .origin = g_strdup(line->origin)};
    g_ptr_array_add(cache->shares, g_memdup2(&share, sizeof share));
    return true;
}

static bool read_mirror_rule(Cache *cache, MirrorWay way, const char *text, GError **error) {
    char *pattern = read_inner_path(text, error);
    if (!pattern)
        return false;

    MirrorRule rule = {way, pattern};
    g_ptr_array_add(cache->rules, g_memdup2(&rule, sizeof rule));
    return true;
}

static bool read_yours(Cache *cache, const char *text, GError **error) {
    if (text[0] != '/' && text[0] != '$' && !g_str_has_prefix(text, "~/"))
        return fail(error, "start the folder with /, ~/ or a variable");

    g_ptr_array_add(cache->yours, g_strdup(text));
    return true;
}

static bool read_command(Cache *cache, const char *text, GError **error) {
    g_auto(GStrv) words = NULL;
    int count = 0;
    if (!g_shell_parse_argv(text, &count, &words, error))
        return false;
    if (count > CACHE_COMMAND_WORDS || strchr(words[0], '/'))
        return fail(error, "write a program's name, with no folder and at most %d arguments", CACHE_COMMAND_WORDS - 1);

    g_ptr_array_add(cache->commands, g_steal_pointer(&words));
    return true;
}

static bool read_stamp(Cache *cache, const char *text, GError **error) {
    g_free(cache->stamp);
    cache->stamp = read_inner_path(text, error);
    return cache->stamp != NULL;
}

static bool read_name(char **name, const char *text, GError **error) {
    if (!profile_name_is_valid(text))
        return fail(error, "'%s' is no name", text);

    g_free(*name);
    *name = g_strdup(text);
    return true;
}

static bool read_flag(bool *flag, const char *text, GError **error) {
    *flag = g_ascii_strcasecmp(text, "true") == 0;
    if (!*flag && g_ascii_strcasecmp(text, "false") != 0)
        return fail(error, "use true or false");
    return true;
}

static bool read_detail(Cache *cache, const RuleLine *line, GError **error) {
    static const char *const shares[] = {
        [SHARE_READ_ONLY] = "share", [SHARE_ASKING] = "share-asking", [SHARE_SETTINGS] = "share-settings"};
    static const char *const ways[] = {[MIRROR_LINK] = "link", [MIRROR_COPY] = "copy", [MIRROR_WHOLE] = "whole",
                                       [MIRROR_UNIT] = "unit", [MIRROR_ONCE] = "once", [MIRROR_SKIP] = "skip"};

    for (ShareType type = 0; type < G_N_ELEMENTS(shares); type++)
        if (g_str_equal(line->key, shares[type]))
            return read_share(cache, type, line, error);
    for (MirrorWay way = 0; way < G_N_ELEMENTS(ways); way++)
        if (g_str_equal(line->key, ways[way]))
            return read_mirror_rule(cache, way, line->value, error);

    if (g_str_equal(line->key, "also"))
        return read_name(&cache->also, line->value, error);
    if (g_str_equal(line->key, "yours"))
        return read_yours(cache, line->value, error);
    if (g_str_equal(line->key, "command"))
        return read_command(cache, line->value, error);
    if (g_str_equal(line->key, "stamp"))
        return read_stamp(cache, line->value, error);
    if (g_str_equal(line->key, "wrapper"))
        return read_name(&cache->wrapper, line->value, error);
    if (g_str_equal(line->key, "yours-variable"))
        return read_name(&cache->yours_variable, line->value, error);
    if (g_str_equal(line->key, "list"))
        return read_flag(&cache->is_list, line->value, error);
    if (g_str_equal(line->key, "optional"))
        return read_flag(&cache->is_optional, line->value, error);

    return fail(error, "unknown key '%s'; askfirst-profile(5) lists those of [cache]", line->key);
}

bool cache_read_key(GPtrArray *caches, const RuleLine *line, GError **error) {
    if (g_str_equal(line->key, "variable"))
        return read_variable(caches, line, error);

    Cache *last = caches->len > 0 ? caches->pdata[caches->len - 1] : NULL;
    if (!last || !profile_origins_share_file(last->origin, line->origin))
        return fail(error, "start a cache with variable = NAME, or variable = NAME=PREFIX");
    return read_detail(last, line, error);
}

MirrorWay cache_way_of(const Cache *cache, const char *path) {
    if (g_str_equal(path, "."))
        return MIRROR_LINK;

    for (guint i = 0; i < cache->rules->len; i++) {
        const MirrorRule *rule = cache->rules->pdata[i];
        if (fnmatch(rule->pattern, path, 0) == 0)
            return rule->way;
    }
    return MIRROR_LINK;
}

static bool command_matches(char *const *patterns, const char *const *words) {
    for (size_t i = 0; patterns[i]; i++)
        if (!words[i] || fnmatch(patterns[i], words[i], 0) != 0)
            return false;
    return true;
}

bool cache_serves(const Cache *cache, const char *const *words) {
    for (guint i = 0; i < cache->commands->len; i++)
        if (command_matches(cache->commands->pdata[i], words))
            return true;
    return false;
}
