#include "policy/scan/git_repository.h"

#include "base/disk.h"
#include "base/path.h"
#include "base/tree.h"

#include <fcntl.h>
#include <string.h>

char *git_resolve(const char *base, const char *path) {
    g_autofree char *absolute = g_path_is_absolute(path) ? g_strdup(path) : g_build_filename(base, path, NULL);
    return path_canonical(absolute, NULL);
}

/* The path that follows `label` in a file of one line, or NULL. */
static char *read_link_file(const char *file, const char *label) {
    g_autoptr(GBytes) bytes = tree_read_file(AT_FDCWD, file, 0, GITCONFIG_MAX_SIZE);
    if (!bytes || g_bytes_get_size(bytes) == 0)
        return NULL;

    const char *text = g_bytes_get_data(bytes, NULL);
    if (!g_str_has_prefix(text, label))
        return NULL;

    const char *start = text + strlen(label);
    size_t length = strlen(start);
    while (length > 0 && strchr("\r\n", start[length - 1]))
        length--;
    if (length == 0)
        return NULL;

    g_autofree char *path = g_strndup(start, length);
    g_autofree char *directory = g_path_get_dirname(file);
    return git_resolve(directory, path);
}

GitRepository *git_repository_find(const char *worktree) {
    g_autofree char *dot_git = git_dot_git_of(worktree);
    g_autofree char *git_dir = NULL;

    if (path_is_directory(dot_git))
        git_dir = path_canonical(dot_git, NULL);
    else
        git_dir = read_link_file(dot_git, GIT_LINK_LABEL);

    return git_dir ? git_repository_new(worktree, git_dir) : NULL;
}

GitRepository *git_repository_new(const char *worktree, const char *git_dir) {
    GitRepository *repository = g_new(GitRepository, 1);
    repository->worktree = g_strdup(worktree);
    repository->git_dir = g_strdup(git_dir);

    repository->common_dir = git_dir_read_link(git_dir, GIT_COMMON_LINK);
    if (!repository->common_dir)
        repository->common_dir = g_strdup(git_dir);
    return repository;
}

void git_repository_free(GitRepository *repository) {
    g_free(repository->worktree);
    g_free(repository->git_dir);
    g_free(repository->common_dir);
    g_free(repository);
}

bool git_dir_has(const char *git_dir, GitEntry entry) {
    g_autofree char *path = git_entry_path(git_dir, entry);
    return access(path, F_OK) == 0;
}

char *git_dir_read_link(const char *git_dir, GitEntry entry) {
    g_autofree char *file = git_entry_path(git_dir, entry);
    return read_link_file(file, "");
}

GitConfig *git_dir_read_config(const char *git_dir, GitEntry entry) {
    g_autofree char *file = git_entry_path(git_dir, entry);
    g_autoptr(GBytes) text = tree_read_file(AT_FDCWD, file, 0, GITCONFIG_MAX_SIZE);
    if (!text)
        return NULL;

    g_autoptr(GitConfig) config = gitconfig_parse(text);
    return config->bad_line ? NULL : g_steal_pointer(&config);
}

static char *worktree_named_in(const char *git_dir, GitEntry entry) {
    g_autoptr(GitConfig) config = git_dir_read_config(git_dir, entry);
    if (!config)
        return NULL;

    const GitSetting *setting = gitconfig_find(config, GIT_KEY_WORKTREE);
    if (!setting || !setting->value)
        return NULL;

    return git_resolve(git_dir, setting->value);
}

char *git_dir_named_worktree(const char *git_dir) {
    /* A sparse checkout moves the setting to this file. */
    char *worktree = worktree_named_in(git_dir, GIT_WORKTREE_CONFIG);
    if (worktree)
        return worktree;

    return worktree_named_in(git_dir, GIT_CONFIG);
}

char *git_dir_of_superproject(const char *git_dir) {
    if (git_is_dot_git(git_dir))
        return NULL;

    g_autofree char *ancestor = g_strdup(git_dir);
    while (path_go_up(ancestor)) {
        g_autofree char *submodules = git_entry_path(ancestor, GIT_SUBMODULES);
        if (path_below(git_dir, submodules) && git_dir_has(ancestor, GIT_HEAD))
            return g_steal_pointer(&ancestor);
    }
    return NULL;
}
