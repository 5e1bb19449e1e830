#include "policy/scan/git_scan.h"

#include "base/disk.h"
#include "base/path.h"
#include "base/places.h"
#include "base/tree.h"
#include "policy/rules/guard.h"
#include "policy/rules/scratch.h"
#include "policy/scan/git_includes.h"
#include "policy/scan/git_repository.h"
#include "policy/scan/scan.h"

#include <dirent.h>
#include <fcntl.h>
#include <string.h>
#include <sys/stat.h>

typedef struct {
    const GitScanOptions *options;
    GHashTable *seen_folders;
    GHashTable *seen_git_dirs;
    GHashTable *seen_problems;
} GitScan;

/* A walk below one folder. */
typedef struct {
    GitScan *scan;
    const char *top;
} Walk;

static void scan_repository(GitScan *scan, const GitRepository *repository);

static void ask_before_write(const GitScan *scan, const char *path, const char *origin) {
    scan_add_ask(scan->options->policy, KIND_WRITE, path, origin);
}

static void fail_closed(GitScan *scan, const char *worktree, const char *problem) {
    const char *project = scan->options->project;
    g_autofree char *origin = g_strdup_printf("git's hooks could be anywhere, since %s", problem);

    if (!project || !path_within(worktree, project))
        scan_close_tree(scan->options->policy, worktree, origin);
    if (!g_hash_table_add(scan->seen_problems, g_strdup(problem)))
        return;

    if (project)
        scan_close_tree(scan->options->policy, project, origin);
    g_ptr_array_add(scan->options->notes, g_strdup_printf("%s; changes to %s will ask until that is mended", origin,
                                                          project ? project : worktree));
}

static TreeStep guard_hook_link(const char *relative, const char *name G_GNUC_UNUSED, unsigned type, void *data) {
    const Walk *walk = data;
    if (type != DT_LNK)
        return TREE_SKIP;

    g_autofree char *link = g_strconcat(walk->top, relative, NULL);
    g_autofree char *origin = g_strdup_printf("git's hook %s", link);
    ask_before_write(walk->scan, link, origin);
    return TREE_SKIP;
}

/* A hook is often a symlink to a script in the working tree. */
static void guard_hook_links(GitScan *scan, const char *hooks) {
    g_autofree char *folder = path_canonical(hooks, NULL);
    Walk walk = {.scan = scan, .top = folder};
    tree_walk(AT_FDCWD, folder, false, guard_hook_link, &walk);
}

static void guard_included_files(const GitScan *scan, const GitIncludes *includes) {
    for (guint i = 0; i < includes->files->len; i++) {
        const GitNamedPath *file = includes->files->pdata[i];
        ask_before_write(scan, file->path, file->origin);
    }
}

static void guard_hooks_folders(GitScan *scan, const char *worktree, const GitIncludes *includes) {
    for (guint i = 0; i < includes->hooks->len; i++) {
        const GitNamedPath *hooks = includes->hooks->pdata[i];
        g_autofree char *folder =
            g_path_is_absolute(hooks->path) ? g_strdup(hooks->path) : g_build_filename(worktree, hooks->path, NULL);

        ask_before_write(scan, folder, hooks->origin);
        guard_hook_links(scan, folder);
    }

    if (includes->problem)
        fail_closed(scan, worktree, includes->problem);
}

static void scan_configuration(GitScan *scan, const GitRepository *repository) {
    g_autofree char *shared = git_entry_path(repository->common_dir, GIT_CONFIG);
    g_autofree char *own = git_entry_path(repository->git_dir, GIT_WORKTREE_CONFIG);
    g_autoptr(GitIncludes) includes = git_includes_new();
    git_includes_read(includes, shared);
    git_includes_read(includes, own);

    guard_included_files(scan, includes);
    guard_hooks_folders(scan, repository->worktree, includes);
    guard_hooks_folders(scan, repository->worktree, scan->options->global);
}

/* A run may remove a git directory's HEAD and put it back later, which it cannot do with the configuration. */
static bool is_git_dir(const char *path) {
    if (path_within(places_home(), path))
        return false;

    return git_dir_has(path, GIT_HEAD) || git_dir_has(path, GIT_CONFIG);
}

static void guard_link_target(const GitScan *scan, const char *git_dir, GitEntry entry) {
    g_autofree char *path = git_entry_path(git_dir, entry);
    if (g_file_test(path, G_FILE_TEST_IS_SYMLINK))
        ask_before_write(scan, path, path);
}

/* For a git directory that the guards would not know by its name, and that scan_tree() does not look into. */
static void guard_git_dir(GitScan *scan, const char *git_dir) {
    if (!is_git_dir(git_dir))
        return;

    guards_add_git_dir(scan->options->guards, git_dir);
    guard_link_target(scan, git_dir, GIT_CONFIG);
    guard_link_target(scan, git_dir, GIT_HOOKS);

    g_autofree char *hooks = git_entry_path(git_dir, GIT_HOOKS);
    guard_hook_links(scan, hooks);
}

static void scan_folder(GitScan *scan, const char *folder) {
    if (!g_hash_table_add(scan->seen_folders, g_strdup(folder)))
        return;

    g_autoptr(GitRepository) repository = git_repository_find(folder);
    bool is_bare = git_starts_with_bare_name(strrchr(folder, '/') + 1) && git_dir_has(folder, GIT_HEAD);

    if (repository && !is_bare)
        guards_add_worktree(scan->options->guards, folder);
    if (repository)
        scan_repository(scan, repository);

    /* A bare repository runs its hooks in its own folder. */
    if (is_bare) {
        g_autoptr(GitRepository) bare = git_repository_new(folder, folder);
        scan_configuration(scan, bare);
    }
}

static TreeStep scan_submodule(const char *relative, const char *name G_GNUC_UNUSED, unsigned type, void *data) {
    const Walk *walk = data;
    if (type != DT_DIR)
        return TREE_SKIP;

    /* A submodule's name is a path, so the folders on the way to its git directory are entered. */
    g_autofree char *git_dir = g_strconcat(walk->top, relative, NULL);
    g_autofree char *config = git_entry_path(git_dir, GIT_CONFIG);
    if (!g_file_test(config, G_FILE_TEST_IS_REGULAR))
        return TREE_ENTER;

    g_autofree char *worktree = git_dir_named_worktree(git_dir);
    if (worktree)
        scan_folder(walk->scan, worktree);

    /* One that is not checked out still has its configuration and hooks, for when it is again. */
    if (!g_hash_table_contains(walk->scan->seen_git_dirs, git_dir)) {
        g_autoptr(GitRepository) submodule = git_repository_new(worktree ? worktree : git_dir, git_dir);
        scan_repository(walk->scan, submodule);
    }
    return TREE_SKIP;
}

/* With core.fsmonitor, git asks a daemon which files have changed. One that the run starts needs no rule. */
static void allow_running_monitor(const GitScan *scan, const char *git_dir) {
    const GitScanOptions *options = scan->options;
    bool is_in_project = options->project && path_within(git_dir, options->project);
    bool is_in_own = options->own_git_dir && path_within(git_dir, options->own_git_dir);
    if (!is_in_project && !is_in_own)
        return;

    g_autofree char *path = git_entry_path(git_dir, GIT_MONITOR_SOCKET);
    struct stat st;
    if (lstat(path, &st) < 0 || !S_ISSOCK(st.st_mode))
        return;

    Rule rule = {
        .effect = EFFECT_ALLOW,
        .kind = KIND_SOCKET,
        .target = path,
        .origin = "git's file system monitor",
        .is_absent = true, /* That keeps it out of the floor, whose rules would outlive the name. */
    };
    policy_add(options->policy, &rule);
}

static void scan_repository(GitScan *scan, const GitRepository *repository) {
    scan_configuration(scan, repository);
    if (!g_hash_table_add(scan->seen_git_dirs, g_strdup(repository->git_dir)))
        return;

    allow_running_monitor(scan, repository->git_dir);

    const char *project = scan->options->project;
    bool is_usual = git_is_dot_git(repository->common_dir) && project && path_below(repository->common_dir, project);
    if (!is_usual)
        guard_git_dir(scan, repository->common_dir);

    g_autofree char *submodules = git_entry_path(repository->git_dir, GIT_SUBMODULES);
    Walk walk = {.scan = scan, .top = submodules};
    tree_walk(AT_FDCWD, submodules, false, scan_submodule, &walk);
}

/*
 * A repository above the project may keep its hooks inside the project. Also, a request for a file in its git directory
 * is widened to that whole directory, which must then not be replaceable. The ask rule on the hooks sees to that.
 */
static void scan_enclosing_repository(GitScan *scan, const char *folder) {
    g_autoptr(GitRepository) repository = git_repository_find(folder);
    if (!repository)
        return;

    scan_configuration(scan, repository);
    guard_git_dir(scan, repository->common_dir);
    if (g_strcmp0(repository->common_dir, scan->options->own_git_dir) == 0)
        return;

    g_autofree char *hooks = git_entry_path(repository->common_dir, GIT_HOOKS);
    g_autofree char *origin = g_strdup_printf("git's hooks for %s", folder);
    ask_before_write(scan, hooks, origin);
}

static void scan_project(GitScan *scan, const char *project) {
    scan_folder(scan, project);

    /* The user may make a repository here later, to which the global hooks folder would apply. */
    if (g_hash_table_size(scan->seen_git_dirs) == 0)
        guard_hooks_folders(scan, project, scan->options->global);

    g_autofree char *ancestor = g_strdup(project);
    while (path_go_up(ancestor)) {
        bool is_shared = path_below(places_home(), ancestor) || g_strcmp0(scratch_root(ancestor), ancestor) == 0;
        if (is_shared)
            break;

        scan_enclosing_repository(scan, ancestor);
    }
}

static GHashTable *string_set_new(void) {
    return g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
}

void git_scan(const GitScanOptions *options) {
    g_autoptr(GHashTable) seen_folders = string_set_new();
    g_autoptr(GHashTable) seen_git_dirs = string_set_new();
    g_autoptr(GHashTable) seen_problems = string_set_new();
    GitScan scan = {
        .options = options,
        .seen_folders = seen_folders,
        .seen_git_dirs = seen_git_dirs,
        .seen_problems = seen_problems,
    };

    guard_included_files(&scan, options->global);

    if (options->project)
        scan_project(&scan, options->project);
    for (guint i = 0; i < options->folders->len; i++)
        scan_folder(&scan, options->folders->pdata[i]);
}
