#include "broker/vault/outside_environment.h"

#include "base/disk.h"
#include "base/path.h"
#include "base/places.h"
#include "policy/config/written_rule.h"
#include "policy/rules/scratch.h"
#include "protocol/wording/words.h"

#include <sys/stat.h>

static const Subject *subject;
static GrantCache *grants;

static bool judge_allows_writing(const Policy *policy, const char *canonical) {
    g_autofree char *inside = g_build_filename(canonical, "program", NULL);
    const char *target = path_is_directory(canonical) ? inside : canonical;

    Facts facts = {.now = g_get_real_time(), .type = S_IFREG, .owner = OWNER_OTHER, .secrecy = SECRECY_SECRET};
    Subject agent = *subject;
    agent.role = ROLE_AGENT;
    return judge(&agent, &(Capability){ACTION_WRITE, target}, &facts, policy).verdict == VERDICT_ALLOW;
}

/* A symlink that the run can replace may lead elsewhere by the time that the path is used. */
static bool run_can_write(const Policy *policy, const char *path) {
    g_autoptr(GPtrArray) trail = g_ptr_array_new_with_free_func(g_free);
    g_autofree char *canonical = path_canonical(path, trail);
    return trail_could_be_redirected(policy, trail) || judge_allows_writing(policy, canonical);
}

/* The run could also put a symlink in place of a folder of its own that the path only passes through. */
bool outside_run_controls(const Policy *policy, const char *path) {
    if (!g_path_is_absolute(path) || g_str_equal(path, "/dev/null"))
        return false;

    for (const char *up = strstr(path, "/.."); up; up = strstr(up + 1, "/..")) {
        g_autofree char *passed = g_strndup(path, up - path);
        if (passed[0] && run_can_write(policy, passed))
            return true;
    }
    return run_can_write(policy, path);
}

/* Whether the text is such a path, or has one among its words, as in "--require=/project/hook.js". */
static bool names_runs_path(const Policy *policy, const char *text) {
    if (outside_run_controls(policy, text))
        return true;

    g_auto(GStrv) words = g_strsplit_set(text, " \t=,;'\"", -1);
    for (char **word = words; *word && words[1]; word++)
        if (outside_run_controls(policy, *word))
            return true;
    return false;
}

/* A run can make any new name in /tmp. Nothing is searched for there, though a socket or a cookie may lie there. */
static bool is_searched_in_scratch(const char *name, const char *part) {
    if (!g_str_has_suffix(name, "PATH") || !g_path_is_absolute(part))
        return false;
    return scratch_root(part) && !path_within(part, places_home());
}

/* A list without the parts that the run has a say in, or NULL if that leaves none. Any other text stays as it is. */
static char *without_writable_paths(const Policy *policy, const char *name, const char *value) {
    g_auto(GStrv) parts = g_strsplit(value, ":", -1);
    g_autoptr(GStrvBuilder) builder = g_strv_builder_new();
    for (char **part = parts; *part; part++)
        if (!names_runs_path(policy, *part) && !is_searched_in_scratch(name, *part))
            g_strv_builder_add(builder, *part);

    g_auto(GStrv) kept = g_strv_builder_end(builder);
    return kept[0] || !parts[0] ? g_strjoinv(":", kept) : NULL;
}

/* The broker's own loader has read this variable already, so nothing can be taken out of it. */
static void warn_of_libraries(void) {
    const char *list = g_getenv("LD_LIBRARY_PATH");
    if (!list)
        return;

    g_autoptr(Policy) policy = grant_cache_policy(grants, &(guint){0});
    g_auto(GStrv) folders = g_strsplit_set(list, ":;", -1);
    for (char **folder = folders; *folder; folder++) {
        /* An empty part stands for the working directory. */
        g_autofree char *absolute = g_canonicalize_filename(*folder, NULL);
        if (!outside_run_controls(policy, absolute))
            continue;

        words_say("LD_LIBRARY_PATH leads to %s, which this run can write, and a library put there would run "
                  "unconfined; set that variable only inside the run",
                  absolute);
        return;
    }
}

void outside_environment_init(const Subject *run_subject, GrantCache *run_grants) {
    subject = run_subject;
    grants = run_grants;
    warn_of_libraries();
}

/* Without these a program finds none of the user's settings. Those that name commands ask whatever is granted. */
static bool names_own_place(const char *name) {
    return g_str_equal(name, "HOME") || g_str_equal(name, "XDG_CONFIG_HOME");
}

GStrv outside_environment(void) {
    g_autoptr(Policy) policy = grant_cache_policy(grants, &(guint){0});
    g_auto(GStrv) names = g_listenv();
    GStrv variables = g_new0(char *, 1);

    for (char **name = names; *name; name++) {
        const char *whole = g_getenv(*name);
        g_autofree char *value =
            names_own_place(*name) ? g_strdup(whole) : without_writable_paths(policy, *name, whole);
        if (value)
            variables = g_environ_setenv(variables, *name, value, TRUE);
    }
    return g_environ_setenv(variables, "GIT_TERMINAL_PROMPT", "0", TRUE);
}
