#include "policy/scan/scan.h"

#include "base/path.h"
#include "base/places.h"
#include "base/tree.h"
#include "policy/rules/guard.h"
#include "policy/scan/gitconfig.h"
#include "policy/scan/scan_cache.h"

#include <dirent.h>
#include <fcntl.h>
#include <fnmatch.h>
#include <string.h>

enum { MAX_CONFIG_FILES = 32 };

typedef struct {
    const Policy *policy;
    Policy *extended; /* the same, or NULL if no rule is to be added */
    const Guards *guards;
    const char *tree;
    bool is_clean;
} Survey;

static void add_ask(Policy *policy, Kind kind, const char *path, const char *origin) {
    g_autoptr(GPtrArray) spellings = g_ptr_array_new_with_free_func(g_free);
    g_autofree char *canonical = path_canonical(path, spellings);
    Rule rule = {.effect = EFFECT_ASK, .kind = kind, .target = canonical, .origin = (char *)origin, .warns = true};
    if (!path_within(places_home(), canonical) && !path_within(canonical, "/dev"))
        policy_add_restriction(policy, &rule, spellings);
}

static const Rule *guard_at(const Survey *survey, Kind kind, const char *path) {
    Decision decision =
        policy_decide(survey->policy, &(Query){.kind = kind, .target = path, .subtree = kind == KIND_WRITE});
    return decision.verdict == VERDICT_ASK && decision.rule && decision.rule->effect == EFFECT_GUARD ? decision.rule
                                                                                                     : NULL;
}

static void guard_link_target(const Survey *survey, const char *link) {
    bool is_folder = path_is_directory(link);
    const Rule *guard = (is_folder ? NULL : guard_at(survey, KIND_READ, link)) ?: guard_at(survey, KIND_WRITE, link);
    g_autofree char *target = guard ? path_canonical(link, NULL) : NULL;
    /* A link to a git directory or to the tree's top would otherwise put all ordinary work behind a prompt. */
    if (guard && !(is_folder &&
                   (guard->kind == KIND_READ || g_str_has_suffix(link, "/.git") || path_within(survey->tree, target))))
        add_ask(survey->extended, guard->kind, link, guard->origin);
}

static bool matters(const char *folder, const char *name, unsigned type, const Guards *guards) {
    if (type != DT_DIR)
        return type == DT_LNK || type == DT_CHR || type == DT_BLK || guards_may_match(guards, name);
    bool is_git_data = strstr(folder, "/.git/") || (g_str_has_suffix(folder, "/.git") && !g_str_equal(name, "hooks"));
    return !is_git_data && !guards_is_dependency_dir(guards, name);
}

static void visit(const char *path, const char *name, unsigned type, void *data) {
    Survey *survey = data;
    if (type == DT_CHR || type == DT_BLK ||
        (guards_may_match(survey->guards, name) && guard_at(survey, KIND_READ, path)))
        survey->is_clean = false;
    if (type == DT_LNK && survey->extended)
        guard_link_target(survey, path);
}

static bool survey(const Policy *policy, Policy *extended, const char *tree) {
    Survey state = {policy, extended, policy_guards(policy), tree, true};
    return !path_is_directory(tree) || (scan_cache_walk(tree, state.guards, matters, visit, &state) && state.is_clean);
}

bool scan_tree(Policy *policy, const char *tree) {
    return survey(policy, policy, tree);
}

bool scan_is_clean(const Policy *policy, const char *tree) {
    return survey(policy, NULL, tree);
}

static void survey_config(Policy *policy, const char *worktree, const char *file, GPtrArray *files) {
    g_autoptr(GBytes) text = tree_read_file(AT_FDCWD, file, 0, GITCONFIG_MAX_SIZE);
    if (!text)
        return;
    g_autoptr(GArray) settings =
        gitconfig_parse(g_bytes_get_data(text, NULL) ?: "", g_bytes_get_size(text), &(bool){0});
    g_autofree char *directory = g_path_get_dirname(file);
    for (guint i = 0; i < settings->len; i++) {
        const GitSetting *setting = &g_array_index(settings, GitSetting, i);
        bool is_include =
            g_str_equal(setting->key, "include.path") || fnmatch("includeif.*.path", setting->key, 0) == 0;
        if (!setting->value[0] || (!is_include && !g_str_equal(setting->key, "core.hookspath")))
            continue;
        g_autofree char *path = path_expand(setting->value, places_home(), is_include ? directory : worktree);
        g_autofree char *origin = g_strdup_printf("%s in %s", setting->key, file);
        add_ask(policy, KIND_WRITE, path, origin);
        if (is_include)
            g_ptr_array_add(files, g_steal_pointer(&path));
    }
}

void scan_git(Policy *policy, const char *worktree, const char *git_dir) {
    g_autoptr(GPtrArray) files = g_ptr_array_new_with_free_func(g_free);
    g_ptr_array_add(files, g_build_filename(git_dir, "config", NULL));
    g_ptr_array_add(files, g_build_filename(git_dir, "config.worktree", NULL));
    g_ptr_array_add(files, g_build_filename(places_home(), ".gitconfig", NULL));
    g_ptr_array_add(files, g_build_filename(g_get_user_config_dir(), "git/config", NULL));
    for (guint i = 0; i < files->len && i < MAX_CONFIG_FILES; i++)
        survey_config(policy, worktree, files->pdata[i], files);
}
