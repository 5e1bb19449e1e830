#include "policy/config/identity.h"

#include "base/path.h"
#include "base/places.h"

#include <fcntl.h>
#include <limits.h>
#include <string.h>

enum { ID_LENGTH = 8, MAX_AGENT_NAME = 64, MAX_BASE_NAME = 48, DIGEST_LENGTH = 12 };

#define NAME_CHARACTERS G_CSET_a_2_z G_CSET_A_2_Z G_CSET_DIGITS "._+-"

char *id_new(void) {
    return g_strdup_printf("%0*x", ID_LENGTH, g_random_int());
}

bool id_is_valid(const char *text) {
    return strlen(text) == ID_LENGTH && strspn(text, "0123456789abcdef") == ID_LENGTH;
}

static bool can_be_project(const char *directory, const char *home) {
    return !path_within(home, directory) && g_strcmp0(places_scratch_root(directory), directory) != 0;
}

char *project_find(const char *directory, const char *home) {
    if (!can_be_project(directory, home))
        return NULL;
    g_autofree char *ancestor = g_strdup(directory);
    for (; can_be_project(ancestor, home); path_go_up(ancestor)) {
        g_autofree char *git = g_strconcat(ancestor, "/.git", NULL);
        if (access(git, F_OK) == 0)
            return g_steal_pointer(&ancestor);
    }
    return g_strdup(directory);
}

char *project_here(void) {
    g_autofree char *cwd = g_get_current_dir();
    g_autofree char *directory = path_canonical(cwd, NULL);
    return project_find(directory, places_home());
}

static bool project_check(const char *directory, GError **error) {
    if (!path_is_directory(directory))
        return fail(error, "--project %s: no such directory", directory);
    if (!can_be_project(directory, places_home()))
        return fail(error,
                    "--project %s: home, its ancestors and shared temporary folders cannot be a project; "
                    "name a folder inside",
                    directory);
    return true;
}

char *project_parse(const char *text, GError **error) {
    g_autofree char *cwd = g_get_current_dir();
    g_autofree char *absolute = path_expand(text, places_home(), cwd);
    g_autofree char *directory = path_canonical(absolute, NULL);
    return project_check(directory, error) ? g_steal_pointer(&directory) : NULL;
}

/* The path in one of git's one-line files. A run may have put anything there, a FIFO included. */
static char *read_git_pointer(const char *directory, const char *name, const char *label) {
    g_autofree char *file = g_build_filename(directory, name, NULL);
    AUTO_FD int fd = open(file, O_RDONLY | O_NONBLOCK | O_NOFOLLOW | O_CLOEXEC);
    char line[PATH_MAX] = "";
    if (fd < 0 || read(fd, line, sizeof line - 1) <= 0 || !g_str_has_prefix(line, label))
        return NULL;
    const char *path = g_strchomp(line + strlen(label));
    g_autofree char *absolute = g_build_filename(path[0] == '/' ? "/" : directory, path, NULL);
    return path_canonical(absolute, NULL);
}

char *project_common_git_dir(const char *project) {
    g_autofree char *own = read_git_pointer(project, ".git", "gitdir: ");
    if (!own)
        return NULL;
    g_autofree char *back = read_git_pointer(own, "gitdir", "");
    g_autofree char *common = read_git_pointer(own, "commondir", "");
    g_autofree char *git_file = g_strconcat(project, "/.git", NULL);
    if (!common || g_strcmp0(back, git_file) != 0)
        return NULL;

    /* A run can forge these files inside its project, so the pointer must lie in the directory that it vouches for. */
    g_autofree char *worktrees = g_strconcat(common, "/worktrees", NULL);
    g_autofree char *head = g_strconcat(common, "/HEAD", NULL);
    bool vouched = path_below(own, worktrees) && !path_within(own, project) && access(head, F_OK) == 0;
    return vouched && can_be_project(common, places_home()) ? g_steal_pointer(&common) : NULL;
}

bool agent_name_check(const char *name, GError **error) {
    if (!name[0] || name[strspn(name, NAME_CHARACTERS "@")] || strlen(name) > MAX_AGENT_NAME)
        return fail(error, "bad agent name '%s': use up to %d letters, digits and . _ + - @", name, MAX_AGENT_NAME);
    return true;
}

/* With arguments, these run somebody else's code, so their name says nothing about who is asking. */
static bool is_interpreter(const char *name) {
    static const char *const interpreters[] = {"sh",   "bash", "dash",   "zsh",  "fish",   "ksh",  "busybox",
                                               "env",  "node", "nodejs", "npx",  "npm",    "pnpm", "pnpx",
                                               "yarn", "bun",  "bunx",   "deno", "python", "pipx", "uv",
                                               "uvx",  "ruby", "perl",   "php",  "lua",    "java", NULL};
    g_autofree char *unversioned = g_strndup(name, strcspn(name, G_CSET_DIGITS));
    return g_strv_contains(interpreters, unversioned);
}

bool program_could_be_planted(const char *program, const char *project) {
    g_autoptr(GPtrArray) spellings = g_ptr_array_new_with_free_func(g_free);
    g_ptr_array_add(spellings, path_canonical(program, spellings));
    for (guint i = 0; i < spellings->len; i++) {
        const char *path = spellings->pdata[i];
        if ((project && path_within(path, project)) || (places_scratch_root(path) && !path_within(path, places_home())))
            return true;
    }
    return false;
}

char *agent_name_default(char *const *argv, const char *program, const char *project) {
    g_autofree char *base = g_path_get_basename(argv[0]);
    g_autofree char *name = g_strcanon(g_strndup(base, MAX_BASE_NAME), NAME_CHARACTERS, '_');
    bool is_genuine =
        g_str_equal(name, base) && !program_could_be_planted(program, project) && !(argv[1] && is_interpreter(name));
    if (is_genuine && g_str_equal(name, argv[0]))
        return g_steal_pointer(&name);

    g_autofree char *digest = g_compute_checksum_for_string(G_CHECKSUM_SHA256, project ?: program, -1);
    return g_strdup_printf("%s%c%.*s", name, is_genuine && !path_within(program, places_home()) ? '+' : '@',
                           DIGEST_LENGTH, digest);
}

char *agent_profile(const char *agent) {
    const char *plus = strrchr(agent, '+');
    return plus && strlen(plus + 1) == DIGEST_LENGTH ? g_strndup(agent, plus - agent) : g_strdup(agent);
}
