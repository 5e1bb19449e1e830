#include "policy/scan/gitlink.h"

#include "base/path.h"
#include "policy/rules/git.h"

#define LABEL "gitdir: "

static bool is_guarded(const Policy *policy, const char *path) {
    Decision decision =
        policy_decide(policy, &(Query){.kind = KIND_WRITE, .target = path, .subtree = true, .now = g_get_real_time()});
    return decision.verdict == VERDICT_ASK && decision.rule && decision.rule->effect == EFFECT_GUARD;
}

/* It must name a guarded git directory, by a way that the run cannot redirect: up, then straight into a .git. */
static bool leads_to_git_dir(const Policy *policy, const char *own, const char *file, const char *text) {
    g_autofree char *directory = g_path_get_dirname(file);
    g_autofree char *target = g_canonicalize_filename(text, directory);
    g_autofree char *real = path_canonical(target, NULL);
    g_autofree char *config = g_strconcat(target, "/config", NULL);
    const char *down = text;
    while (g_str_has_prefix(down, "../"))
        down += strlen("../");
    if (strstr(down, "..") || strpbrk(text, "\n\r") || !g_str_equal(real, target))
        return false;

    const char *git = strstr(target, "/.git/");
    g_autofree char *top = git ? g_strndup(target, git - target) : NULL;
    bool is_anchored =
        (own && path_below(target, own)) || g_str_has_prefix(down, ".git/") || (top && path_within(directory, top));
    return is_anchored && is_guarded(policy, target) && is_guarded(policy, config);
}

bool gitlink_is_safe(const Policy *policy, const char *own_git_dir, const char *path, const char *line) {
    if (!git_is_dot_git(path))
        return g_str_equal(line, "../..");
    return g_str_has_prefix(line, LABEL) && leads_to_git_dir(policy, own_git_dir, path, line + strlen(LABEL));
}
