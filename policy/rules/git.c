#include "policy/rules/git.h"

#include "base/path.h"

bool git_is_config(const char *path, const char *own_git_dir) {
    if (!g_str_has_suffix(path, "/config") && !g_str_has_suffix(path, "/config.worktree"))
        return false;
    if (strstr(path, "/hooks/"))
        return false;
    return strstr(path, ".git/") || (own_git_dir && path_below(path, own_git_dir));
}

bool git_is_object(const char *path, const char *own_git_dir G_GNUC_UNUSED) {
    return strstr(path, "/objects/") != NULL;
}

bool git_is_dot_git(const char *path) {
    return g_str_has_suffix(path, "/.git");
}

bool git_is_link_file(const char *path) {
    g_autofree char *worktree = g_path_get_dirname(path);
    g_autofree char *list = g_path_get_dirname(worktree);
    return git_is_dot_git(path) || (g_str_has_suffix(path, "/commondir") && g_str_has_suffix(list, "/worktrees"));
}

bool git_is_program(const char *path) {
    return g_str_has_suffix(path, "/git");
}

char *git_dot_git_of(const char *worktree) {
    return g_build_filename(worktree, ".git", NULL);
}
