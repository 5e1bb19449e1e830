#include "broker/vault/outside_environment.h"

#include "base/disk.h"

#include <sys/stat.h>

static const Subject *subject;
static GrantCache *grants;

void outside_environment_init(const Subject *run_subject, GrantCache *run_grants) {
    subject = run_subject;
    grants = run_grants;
}

static bool run_can_write(const Policy *policy, const char *path) {
    g_autofree char *canonical = path_canonical(path, NULL);
    g_autofree char *inside = g_build_filename(canonical, "program", NULL);
    const char *target = path_is_directory(canonical) ? inside : canonical;

    Facts facts = {.now = g_get_real_time(), .type = S_IFREG, .owner = OWNER_OTHER, .secrecy = SECRECY_SECRET};
    Subject agent = *subject;
    agent.role = ROLE_AGENT;
    return judge(&agent, &(Capability){ACTION_WRITE, target}, &facts, policy).verdict == VERDICT_ALLOW;
}

/* A list of paths without those that the run can write, or NULL if that leaves none. Any other text stays as it is. */
static char *without_writable_paths(const Policy *policy, const char *value) {
    g_auto(GStrv) parts = g_strsplit(value, ":", -1);
    g_autoptr(GStrvBuilder) builder = g_strv_builder_new();
    for (char **part = parts; *part; part++) {
        bool is_writable =
            g_path_is_absolute(*part) && !g_str_equal(*part, "/dev/null") && run_can_write(policy, *part);
        if (!is_writable)
            g_strv_builder_add(builder, *part);
    }

    g_auto(GStrv) kept = g_strv_builder_end(builder);
    return kept[0] || !parts[0] ? g_strjoinv(":", kept) : NULL;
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
        g_autofree char *value = names_own_place(*name) ? g_strdup(whole) : without_writable_paths(policy, whole);
        if (value)
            variables = g_environ_setenv(variables, *name, value, TRUE);
    }
    return g_environ_setenv(variables, "GIT_TERMINAL_PROMPT", "0", TRUE);
}
