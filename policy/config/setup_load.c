#include "policy/config/setup_load.h"

#include "base/path.h"
#include "base/places.h"
#include "policy/config/identity.h"
#include "policy/config/profile.h"
#include "policy/config/protected.h"
#include "policy/config/rulefile.h"
#include "policy/config/trust.h"
#include "policy/scan/git_owner.h"

#include <fcntl.h>

static bool load_project_file(Setup *setup, Profiles *profiles, GError **error) {
    g_autofree char *path = trust_file(setup->project);
    if (faccessat(AT_FDCWD, path, F_OK, AT_SYMLINK_NOFOLLOW) < 0)
        return true;

    /* Unlike other guarded names, the project's file may not be removed, since that would lift its denials. */
    Rule ask = {.effect = EFFECT_ASK, .kind = KIND_WRITE, .target = path, .origin = "the project's own file"};
    policy_add(setup->policy, &ask);

    g_autofree char *text = rulefile_read(path, error);
    if (!text)
        return false;

    return profiles_load_project(profiles, path, text, trust_holds(setup->project, text), error);
}

static bool load_rules(Setup *setup, char *const *names, GError **error) {
    g_autoptr(Profiles) profiles = profiles_new(setup, setup->guards);
    if (!profiles_load(profiles, "places", error))
        return false;
    if (!profiles_load(profiles, "base", error))
        return false;

    g_autofree char *own = agent_profile(setup->agent);
    if (profiles_exists(own) && !profiles_load(profiles, own, error))
        return false;

    for (size_t i = 0; names && names[i]; i++)
        if (!profiles_load(profiles, names[i], error))
            return false;

    if (setup->project && !load_project_file(setup, profiles, error))
        return false;

    profiles_apply(profiles);
    return true;
}

/* A git directory outside the project is as writable as the project. */
static void allow_git_dir(Setup *setup) {
    Decision project = policy_decide(setup->policy, &(Query){.kind = KIND_WRITE, .target = setup->project});
    Kind kind = project.verdict == VERDICT_ALLOW ? KIND_WRITE : KIND_READ;
    setup_allow(setup, kind, setup->git_dir, "the project's git directory", ALLOW_GIT_DIR);

    if (project.verdict == VERDICT_DENY) {
        Rule deny = {
            .effect = EFFECT_DENY, .kind = KIND_WRITE, .target = setup->git_dir, .origin = project.rule->origin};
        policy_add(setup->policy, &deny);
    }
}

static void note_unproven_git_dir(Setup *setup, const GitRepository *repository) {
    bool is_linked = !g_str_equal(repository->git_dir, repository->common_dir);
    const char *cure =
        is_linked ? "git worktree repair" : "git config core.worktree \"$(git rev-parse --show-toplevel)\"";

    g_ptr_array_add(setup->notes, g_strdup_printf("the git directory %s is not opened with the project, since nothing "
                                                  "in it shows that it is this project's; if it is, run: %s",
                                                  repository->common_dir, cure));
}

static void find_git_dir(Setup *setup) {
    g_autoptr(GitRepository) repository = git_repository_find(setup->project);
    if (!repository) {
        setup->git_dir = git_dot_git_of(setup->project);
        return;
    }

    const char *git_dir = repository->common_dir;
    if (path_below(git_dir, setup->project)) {
        setup->git_dir = g_strdup(git_dir);
        return;
    }
    if (directory_can_be_project(git_dir, places_home()) && git_owner_is_proven(repository)) {
        setup->git_dir = g_strdup(git_dir);
        allow_git_dir(setup);
        return;
    }

    setup->git_dir = git_dot_git_of(setup->project);
    if (git_dir_has(git_dir, GIT_HEAD))
        note_unproven_git_dir(setup, repository);
}

Setup *setup_load(const char *agent, const char *project, char *const *profiles, GError **error) {
    g_autoptr(Setup) setup = setup_new(agent, project);
    protected_add_defaults(setup->policy);
    setup_allow(setup, KIND_WRITE, setup->cache, "the agent's package caches", ALLOW_UNGUARDED);
    if (project)
        setup_allow(setup, KIND_WRITE, project, "the project", ALLOW_PLAIN);

    if (!load_rules(setup, profiles, error))
        return NULL;

    if (project)
        find_git_dir(setup);
    return g_steal_pointer(&setup);
}
