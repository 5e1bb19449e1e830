#include "policy/config/identity.h"

#include "base/disk.h"
#include "base/path.h"
#include "base/places.h"
#include "policy/config/server.h"
#include "policy/rules/git.h"
#include "policy/rules/scratch.h"
#include "policy/scan/git_owner.h"

#include <string.h>

enum { ID_LENGTH = 8, MAX_AGENT_NAME = 64, MAX_BASE_NAME = 48, DIGEST_LENGTH = 12 };

#define NAME_CHARACTERS G_CSET_a_2_z G_CSET_A_2_Z G_CSET_DIGITS "._+-"

char *id_new(void) {
    return g_strdup_printf("%0*x", ID_LENGTH, g_random_int());
}

bool id_is_valid(const char *text) {
    return strlen(text) == ID_LENGTH && strspn(text, "0123456789abcdef") == ID_LENGTH;
}

bool directory_can_be_project(const char *directory, const char *home) {
    if (path_within(home, directory))
        return false;

    return g_strcmp0(scratch_root(directory), directory) != 0;
}

char *project_find(const char *directory, const char *home) {
    if (!directory_can_be_project(directory, home))
        return NULL;

    g_autofree char *ancestor = g_strdup(directory);
    while (directory_can_be_project(ancestor, home)) {
        g_autofree char *dot_git = git_dot_git_of(ancestor);
        if (access(dot_git, F_OK) == 0)
            return g_steal_pointer(&ancestor);

        path_go_up(ancestor);
    }
    return g_strdup(directory);
}

char *project_here(void) {
    g_autofree char *cwd = g_get_current_dir();
    g_autofree char *directory = path_canonical(cwd, NULL);
    return project_find(directory, places_home());
}

char *project_repository(const char *project) {
    if (!project)
        return NULL;

    g_autofree char *owner = git_owner_of_worktree(project);
    if (owner && directory_can_be_project(owner, places_home()))
        return g_steal_pointer(&owner);

    return g_strdup(project);
}

static bool project_check(const char *directory, GError **error) {
    if (!path_is_directory(directory))
        return fail(error, "--project %s: no such directory", directory);
    if (!directory_can_be_project(directory, places_home()))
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
    if (!project_check(directory, error))
        return NULL;

    return g_steal_pointer(&directory);
}

bool agent_name_check(const char *name, GError **error) {
    size_t length = strlen(name);
    if (length == 0 || length > MAX_AGENT_NAME || strspn(name, NAME_CHARACTERS "@") != length)
        return fail(error, "bad agent name '%s': use up to %d letters, digits and . _ + - @", name, MAX_AGENT_NAME);

    return true;
}

bool holder_name_check(const char *holder, GError **error) {
    g_autofree char *agent = holder_agent(holder);
    if (!agent_name_check(agent, error))
        return false;

    const char *server = holder_server(holder);
    return !server || server_name_check(server, error);
}

char *holder_agent(const char *holder) {
    return g_strndup(holder, strcspn(holder, "/"));
}

const char *holder_server(const char *holder) {
    const char *slash = strchr(holder, '/');
    return slash ? slash + 1 : NULL;
}

/*
 * With arguments, these run somebody else's code, so their name says nothing about who is asking.
 *
 * The list is not in a profile, since the agent's name decides which profiles are read. Also, grants are stored under
 * that name, and editing the list would move a command to other grants with no word.
 */
bool program_is_interpreter(const char *name) {
    static const char *const interpreters[] = {"sh",   "bash", "dash",   "zsh",  "fish",   "ksh",  "busybox",
                                               "env",  "node", "nodejs", "npx",  "npm",    "pnpm", "pnpx",
                                               "yarn", "bun",  "bunx",   "deno", "python", "pipx", "uv",
                                               "uvx",  "ruby", "perl",   "php",  "lua",    "java", NULL};

    g_autofree char *unversioned = g_strndup(name, strcspn(name, G_CSET_DIGITS));
    return g_strv_contains(interpreters, unversioned);
}

static bool run_could_write(const char *path, const char *project) {
    if (project && path_within(path, project))
        return true;

    return scratch_root(path) && !path_within(path, places_home());
}

bool program_could_be_planted(const char *program, const char *project) {
    /* Each symlink on the way counts, as well as the file at its end. */
    g_autoptr(GPtrArray) spellings = g_ptr_array_new_with_free_func(g_free);
    char *canonical = path_canonical(program, spellings);
    g_ptr_array_add(spellings, canonical);

    for (guint i = 0; i < spellings->len; i++)
        if (run_could_write(spellings->pdata[i], project))
            return true;
    return false;
}

/* Whether the command's last name, made fit for an agent as `name`, can be believed to say who is asking. */
static bool name_is_genuine(const char *name, char *const *argv, const char *program, const char *project) {
    g_autofree char *base = g_path_get_basename(argv[0]);
    if (!g_str_equal(name, base))
        return false;
    if (argv[1] && program_is_interpreter(name))
        return false;

    return !program_could_be_planted(program, project);
}

char *agent_name_default(char *const *argv, const char *program, const char *project) {
    g_autofree char *base = g_path_get_basename(argv[0]);
    g_autofree char *name = g_strndup(base, MAX_BASE_NAME);
    g_strcanon(name, NAME_CHARACTERS, '_');

    bool is_genuine = name_is_genuine(name, argv, program, project);
    bool is_on_path = g_str_equal(name, argv[0]);
    if (is_genuine && is_on_path)
        return g_steal_pointer(&name);

    bool keeps_profile = is_genuine && !path_within(program, places_home());
    g_autofree char *place = project ? project_repository(project) : g_strdup(program);
    g_autofree char *digest = g_compute_checksum_for_string(G_CHECKSUM_SHA256, place, -1);
    return g_strdup_printf("%s%c%.*s", name, keeps_profile ? '+' : '@', DIGEST_LENGTH, digest);
}

char *agent_profile(const char *agent) {
    const char *plus = strrchr(agent, '+');
    if (!plus || strlen(plus + 1) != DIGEST_LENGTH)
        return g_strdup(agent);

    return g_strndup(agent, plus - agent);
}
