#include "policy/scan/gitlink.h"

#include "base/disk.h"
#include "base/path.h"
#include "base/tree.h"
#include "policy/rules/git.h"
#include "policy/scan/git_repository.h"
#include "policy/scan/gitconfig.h"

#include <fcntl.h>
#include <string.h>

/* What git writes into a worktree's commondir: the way from worktrees/NAME up to the git directory. */
#define USUAL_COMMON_LINK "../.."

/* Another guard would not do: a project's file can add one that covers the configuration, and leaves the hooks open. */
static bool is_guarded(const Policy *policy, const char *path) {
    Query query = {.kind = KIND_WRITE, .target = path, .subtree = true, .now = g_get_real_time()};
    Decision decision = policy_decide(policy, &query);
    if (decision.verdict != VERDICT_ASK || !decision.rule)
        return false;

    return decision.rule->effect == EFFECT_GUARD && decision.rule->is_git_dir;
}

static const char *skip_steps_up(const char *text) {
    while (g_str_has_prefix(text, "../"))
        text += strlen("../");
    return text;
}

/*
 * Whether the way from `directory` to `target` passes only folders that the run cannot swap for a symlink later.
 * `way_down` is the part of it that follows the steps up.
 */
static bool is_anchored(const char *own_git_dir, const char *directory, const char *way_down, const char *target) {
    if (own_git_dir && path_below(target, own_git_dir))
        return true;

    g_autofree char *first_name = g_strndup(way_down, strcspn(way_down, "/"));
    if (git_is_dot_git(first_name) && path_below(way_down, first_name))
        return true;

    const char *dot_git = git_find_dot_git(target);
    if (!dot_git || !strchr(dot_git + 1, '/'))
        return false;

    g_autofree char *top = g_strndup(target, dot_git - target);
    return path_within(directory, top);
}

/* A link must name a guarded git directory, by a way that the run cannot redirect: up, then straight into it. */
static bool leads_to_git_dir(const Policy *policy, const char *own_git_dir, const char *file, const char *text) {
    const char *way_down = skip_steps_up(text);
    if (strstr(way_down, "..") || strpbrk(text, "\n\r"))
        return false;

    g_autofree char *directory = g_path_get_dirname(file);
    g_autofree char *target = g_canonicalize_filename(text, directory);
    g_autofree char *resolved = path_canonical(target, NULL);
    if (!g_str_equal(resolved, target))
        return false;
    if (!is_anchored(own_git_dir, directory, way_down, target))
        return false;
    if (!is_guarded(policy, target))
        return false;

    g_autofree char *config = git_entry_path(target, GIT_CONFIG);
    return is_guarded(policy, config);
}

/* A new worktree gets a copy of the settings of the one in which it is added, such as those of a sparse checkout. */
static bool is_inert_worktree_config(const Policy *policy, const char *path, const char *text) {
    /* The text has come through a buffer of this size, and a longer one has lost its end. */
    if (strlen(text) + strlen("\n") >= PATH_MAX - 1)
        return false;

    g_autofree char *directory = g_path_get_dirname(path);
    g_autofree char *lines = g_strconcat(text, "\n", NULL);
    g_autoptr(GBytes) after = g_bytes_new(lines, strlen(lines));
    g_autoptr(GBytes) nothing = g_bytes_new("", 0);
    if (gitconfig_change_is_inert(policy_guards(policy), directory, nothing, after))
        return true;

    /* Those of the main working tree are the user's, but only as long as a run cannot write them. */
    g_autofree char *common_dir = g_canonicalize_filename(USUAL_COMMON_LINK, directory);
    g_autofree char *main_file = git_entry_path(common_dir, GIT_WORKTREE_CONFIG);
    if (!git_is_dot_git(common_dir) || !is_guarded(policy, main_file))
        return false;

    g_autoptr(GBytes) before = tree_read_file(AT_FDCWD, main_file, O_NOFOLLOW, GITCONFIG_MAX_SIZE);
    return before && gitconfig_change_is_inert(policy_guards(policy), directory, before, after);
}

bool gitlink_is_safe(const Policy *policy, const char *own_git_dir, const char *path, const char *line) {
    if (git_is_worktree_config(path))
        return is_inert_worktree_config(policy, path, line);
    if (!git_is_dot_git(path))
        return g_str_equal(line, USUAL_COMMON_LINK);
    if (!g_str_has_prefix(line, GIT_LINK_LABEL))
        return false;

    return leads_to_git_dir(policy, own_git_dir, path, line + strlen(GIT_LINK_LABEL));
}
