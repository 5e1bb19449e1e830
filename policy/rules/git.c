#include "policy/rules/git.h"

#include "base/path.h"

#include <string.h>

#define DOT_GIT ".git"
#define HEX_DIGITS "0123456789abcdef"

/* The lengths of an object's name in hexadecimal, less the two digits that name its folder. */
enum { SHA1_FILE_LENGTH = 38, SHA256_FILE_LENGTH = 62 };

/* What follows the first name, or NULL. */
static const char *after_name(const char *relative) {
    const char *slash = strchr(relative, '/');
    return slash ? slash + 1 : NULL;
}

/* What follows the first name if that is `name`, or else NULL. */
static const char *below_name(const char *relative, const char *name) {
    return path_below(relative, name) ? after_name(relative) : NULL;
}

static const char *last_name(const char *path) {
    const char *slash = strrchr(path, '/');
    return slash ? slash + 1 : path;
}

static bool starts_with_name_in_any_case(const char *relative, const char *name) {
    size_t length = strlen(name);
    if (g_ascii_strncasecmp(relative, name, length) != 0)
        return false;

    return relative[length] == '\0' || relative[length] == '/';
}

/* Steps over "worktrees/NAME/". Returns NULL if the path ends there. */
static const char *skip_linked_worktree(const char *relative) {
    const char *worktree = below_name(relative, "worktrees");
    return worktree ? after_name(worktree) : relative;
}

/* Steps over "modules/" and the first part of a submodule's name. Returns NULL if the path is in no submodule. */
static const char *enter_submodule(const char *relative) {
    const char *submodule = below_name(relative, "modules");
    return submodule ? after_name(submodule) : NULL;
}

static bool is_config_name(const char *name) {
    return g_str_equal(name, "config") || g_str_equal(name, "config.worktree");
}

static bool is_config_inside(const char *relative) {
    const char *own = skip_linked_worktree(relative);
    if (!own)
        return false;

    return is_config_name(own) || (enter_submodule(own) && is_config_name(last_name(own)));
}

static bool is_object_inside(const char *relative) {
    const char *own = skip_linked_worktree(relative);
    if (!own)
        return false;
    if (below_name(own, "objects"))
        return true;

    for (const char *rest = enter_submodule(own); rest; rest = after_name(rest))
        if (below_name(rest, "objects"))
            return true;
    return false;
}

/* Whether the first name of `rest`, a tail of `path` with more than one name, is that of a git directory. */
static bool starts_with_git_dir(const char *path, const char *rest, const char *own_git_dir) {
    if (path_within(rest, DOT_GIT))
        return true;
    if (!git_starts_with_bare_name(rest))
        return false;

    /* A folder that holds the project's git directory is where the project lies, whatever it is called. */
    size_t length = after_name(rest) - path;
    return !own_git_dir || strncmp(own_git_dir, path, length) != 0;
}

/* Every git directory on the path is tried, since the folders above a project may be called anything. */
static bool holds_in_a_git_dir(const char *path, const char *own_git_dir, bool (*holds_inside)(const char *)) {
    bool is_in_own = own_git_dir && path_below(path, own_git_dir);
    if (is_in_own && holds_inside(path + strlen(own_git_dir) + 1))
        return true;

    for (const char *rest = path; after_name(rest); rest = after_name(rest))
        if (starts_with_git_dir(path, rest, own_git_dir) && holds_inside(after_name(rest)))
            return true;
    return false;
}

bool git_is_config(const char *path, const char *own_git_dir) {
    return is_config_name(last_name(path)) && holds_in_a_git_dir(path, own_git_dir, is_config_inside);
}

/* Whether a path in an object store has the form of a loose object or of a pack. */
static bool has_object_form(const char *relative) {
    const char *pack = below_name(relative, "pack");
    if (pack)
        return g_str_has_prefix(pack, "pack-") && !after_name(pack);
    if (strspn(relative, HEX_DIGITS) != 2 || relative[2] != '/')
        return false;

    const char *name = after_name(relative);
    size_t length = strspn(name, HEX_DIGITS);
    return name[length] == '\0' && (length == SHA1_FILE_LENGTH || length == SHA256_FILE_LENGTH);
}

bool git_is_object(const char *path, const char *own_git_dir) {
    if (holds_in_a_git_dir(path, own_git_dir, is_object_inside))
        return true;

    /* Another project's git directory may have any name, so its objects are known by their form. */
    for (const char *rest = path; rest; rest = after_name(rest)) {
        const char *object = below_name(rest, "objects");
        if (object && has_object_form(object))
            return true;
    }
    return false;
}

bool git_is_dot_git(const char *path) {
    return g_str_equal(last_name(path), DOT_GIT);
}

const char *git_find_dot_git(const char *path) {
    for (const char *slash = strchr(path, '/'); slash; slash = strchr(slash + 1, '/'))
        if (path_within(slash + 1, DOT_GIT))
            return slash;
    return NULL;
}

static bool is_in_linked_worktree(const char *path, GitEntry entry) {
    for (const char *rest = path; rest; rest = after_name(rest))
        if (below_name(rest, "worktrees") && g_strcmp0(skip_linked_worktree(rest), git_entry_name(entry)) == 0)
            return true;
    return false;
}

bool git_is_worktree_config(const char *path) {
    return is_in_linked_worktree(path, GIT_WORKTREE_CONFIG);
}

bool git_is_link_file(const char *path) {
    return git_is_dot_git(path) || is_in_linked_worktree(path, GIT_COMMON_LINK) || git_is_worktree_config(path);
}

char *git_dir_of_ref(const char *path) {
    const char *dot_git = git_find_dot_git(path);
    const char *refs = dot_git ? strstr(dot_git, "/refs/") : NULL;
    return refs ? g_strndup(path, refs - path) : NULL;
}

bool git_is_ref_store(const char *path) {
    static const char *const names[] = {"refs", "reftable", "logs", NULL};
    return g_strv_contains(names, last_name(path));
}

bool git_is_storage_name(const char *name) {
    static const char *const names[] = {"annex",    "branches", "info",     "lfs", "logs",      "modules", "objects",
                                        "reftable", "refs",     "rr-cache", "svn", "worktrees", NULL};
    return g_strv_contains(names, name);
}

bool git_is_monitor_socket(const char *path) {
    return g_ascii_strcasecmp(last_name(path), git_entry_name(GIT_MONITOR_SOCKET)) == 0;
}

bool git_is_program(const char *path) {
    return g_str_equal(last_name(path), "git");
}

char *git_dot_git_of(const char *worktree) {
    return g_build_filename(worktree, DOT_GIT, NULL);
}

const char *git_entry_name(GitEntry entry) {
    static const char *const names[] = {
        [GIT_HEAD] = "HEAD",
        [GIT_CONFIG] = "config",
        [GIT_WORKTREE_CONFIG] = "config.worktree",
        [GIT_HOOKS] = "hooks",
        [GIT_OBJECTS] = "objects",
        [GIT_PACKED_REFS] = "packed-refs",
        [GIT_SUBMODULES] = "modules",
        [GIT_WORKTREES] = "worktrees",
        [GIT_COMMON_LINK] = "commondir",
        [GIT_BACK_LINK] = "gitdir",
        [GIT_MONITOR_SOCKET] = "fsmonitor--daemon.ipc",
    };
    return names[entry];
}

char *git_entry_path(const char *git_dir, GitEntry entry) {
    return g_build_filename(git_dir, git_entry_name(entry), NULL);
}

bool git_starts_with_bare_name(const char *relative) {
    size_t length = strcspn(relative, "/");
    return length > strlen(DOT_GIT) && starts_with_name_in_any_case(relative + length - strlen(DOT_GIT), DOT_GIT);
}

static bool is_setting(const char *relative) {
    static const char *const settings[] = {"config", "config.worktree", "commondir"};

    for (size_t i = 0; i < G_N_ELEMENTS(settings); i++)
        if (g_ascii_strcasecmp(settings[i], relative) == 0)
            return true;
    return false;
}

bool git_is_hook_or_setting(const char *relative) {
    if (starts_with_name_in_any_case(relative, "hooks"))
        return !g_str_has_suffix(relative, ".sample");

    return is_setting(relative);
}

bool git_is_head(const char *relative) {
    return g_ascii_strcasecmp(relative, "HEAD") == 0;
}

/*
 * A submodule's git directory may start after any name of `relative`. So no reading may make the path a setting, and
 * what looks like data counts only after the last "hooks": a/refs/hooks/pre-push is a hook of the submodule a/refs,
 * while a/hooks/refs/stash is data of the submodule a/hooks.
 */
static bool is_submodule_data(const char *relative, GitDataFunc is_data, const void *user_data) {
    bool found_data = false;

    for (const char *rest = relative; rest; rest = after_name(rest)) {
        if (is_setting(rest))
            return false;
        if (starts_with_name_in_any_case(rest, "hooks"))
            found_data = false;
        if (!found_data)
            found_data = is_data(rest, user_data);
    }
    return found_data;
}

bool git_is_data(const char *relative, GitDataFunc is_data, const void *user_data) {
    const char *own = skip_linked_worktree(relative);
    if (!own)
        return false;
    if (below_name(own, "modules"))
        return is_submodule_data(enter_submodule(own), is_data, user_data);

    return is_data(own, user_data);
}

char *git_dir_containing(const char *path) {
    const char *dot_git = git_find_dot_git(path);
    if (!dot_git)
        return NULL;

    const char *end = strchrnul(dot_git + 1, '/');
    return g_strndup(path, end - path);
}

GitPart git_dir_part(const char *git_dir, const char *path) {
    const char *inside = path + strlen(git_dir);

    for (const char *slash = strchr(inside, '/'); slash; slash = strchr(slash + 1, '/')) {
        const char *rest = slash + 1;

        /* Below refs, the names are the user's: a branch can be called objects/x, or index. */
        if (path_within(rest, "refs"))
            return GIT_PART_OTHER;
        if (g_str_equal(rest, "objects"))
            return GIT_PART_OBJECT_STORE;
        if (path_below(rest, "objects"))
            return GIT_PART_OBJECT;
        if (g_str_equal(rest, "index"))
            return GIT_PART_INDEX;
    }
    return GIT_PART_OTHER;
}

bool git_is_bookkeeping(const char *path, const char *own_git_dir) {
    const char *inside = git_find_dot_git(path);
    if (!inside && own_git_dir && path_within(path, own_git_dir))
        inside = path + strlen(own_git_dir);

    return inside && !strstr(inside, "/hooks/");
}

char *git_without_bare_suffix(const char *path) {
    if (!g_str_has_suffix(path, DOT_GIT))
        return g_strdup(path);
    return g_strndup(path, strlen(path) - strlen(DOT_GIT));
}
