#include "policy/scan/gitconfig.h"

#include "base/path.h"
#include "policy/rules/git.h"
#include "policy/rules/guard.h"
#include "policy/scan/git_repository.h"
#include "policy/scan/gitconfig_parser.h"

#include <string.h>

/* "helper::address" starts a program. The colons of an IPv6 address come after a bracket. */
static bool names_remote_helper(const char *value) {
    const char *colons = strstr(value, "::");
    return colons && !memchr(value, '[', colons - value);
}

static bool is_boolean(const char *value) {
    return !value || g_str_equal(value, "true") || g_str_equal(value, "false");
}

static bool is_inert(const Guards *guards, const GitSetting *setting) {
    g_autofree char *key = g_ascii_strdown(setting->key, -1);
    if (guards_is_inert_switch(guards, key) && is_boolean(setting->value))
        return true;
    if (!guards_is_inert_key(guards, key))
        return false;
    if (!setting->value)
        return true;
    if (names_remote_helper(setting->value))
        return false;

    /* As a URL, this setting names a folder for git to write its refs to. */
    if (g_str_equal(key, "extensions.refstorage") && strchr(setting->value, ':'))
        return false;

    /* A leading dash can become an option of ssh. */
    return setting->value[0] != '-' || g_str_has_suffix(key, ".tagopt");
}

/* The settings that could run code, in an array that does not own them. The working tree is judged apart. */
static GPtrArray *live_settings(const Guards *guards, const GitConfig *config) {
    GPtrArray *live = g_ptr_array_new();

    for (guint i = 0; i < config->settings->len; i++) {
        GitSetting *setting = config->settings->pdata[i];
        if (!g_str_equal(setting->key, GIT_KEY_WORKTREE) && !is_inert(guards, setting))
            g_ptr_array_add(live, setting);
    }
    return live;
}

/* Either may be NULL. */
static bool settings_equal(const GitSetting *one, const GitSetting *other) {
    if (!one || !other)
        return one == other;

    return g_str_equal(one->key, other->key) && g_strcmp0(one->value, other->value) == 0;
}

static bool live_settings_equal(const Guards *guards, const GitConfig *before, const GitConfig *after) {
    g_autoptr(GPtrArray) earlier = live_settings(guards, before);
    g_autoptr(GPtrArray) later = live_settings(guards, after);
    if (earlier->len != later->len)
        return false;

    for (guint i = 0; i < earlier->len; i++)
        if (!settings_equal(earlier->pdata[i], later->pdata[i]))
            return false;
    return true;
}

/* Whether `value` leads from a submodule's git directory to its own folder. `parent` is its superproject's. */
static bool is_submodule_folder(const char *git_dir, const char *parent, const char *value) {
    if (!value || g_path_is_absolute(value))
        return false;

    g_autofree char *worktree = git_resolve(git_dir, value);
    if (!g_str_equal(strrchr(worktree, '/'), strrchr(git_dir, '/')))
        return false;
    if (git_find_dot_git(worktree))
        return false;

    g_autofree char *top = g_path_get_dirname(parent);
    if (git_is_dot_git(parent) && !path_below(worktree, top))
        return false;

    /* git writes the folder's link file first, which a run can do only where it may write anyway. */
    g_autoptr(GitRepository) submodule = git_repository_find(worktree);
    return submodule && g_str_equal(submodule->git_dir, git_dir);
}

/* A checkout writes wherever core.worktree points, so only a submodule may change it: to its own folder, or to none. */
static bool worktree_change_is_inert(const char *git_dir, const GitConfig *before, const GitConfig *after) {
    const GitSetting *later = gitconfig_find(after, GIT_KEY_WORKTREE);
    if (settings_equal(gitconfig_find(before, GIT_KEY_WORKTREE), later))
        return true;

    g_autofree char *parent = git_dir_of_superproject(git_dir);
    if (!parent)
        return false;

    return !later || is_submodule_folder(git_dir, parent, later->value);
}

bool gitconfig_change_is_inert(const Guards *guards, const char *directory, GBytes *before, GBytes *after) {
    g_autoptr(GitConfig) earlier = gitconfig_parse(before);
    g_autoptr(GitConfig) later = gitconfig_parse(after);

    /* Editors read these files with parsers of their own, which may find other settings in an unusual form. */
    if (!earlier->is_plain || !later->is_plain)
        return false;
    if (!live_settings_equal(guards, earlier, later))
        return false;

    return worktree_change_is_inert(directory, earlier, later);
}
