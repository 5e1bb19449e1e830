#include "broker/launch/rules.h"

#include "base/disk.h"
#include "base/places.h"
#include "policy/config/cache_setup.h"
#include "policy/config/identity.h"
#include "policy/config/setup_load.h"
#include "policy/config/target.h"
#include "policy/config/wrappers.h"
#include "policy/config/written_rule.h"
#include "policy/rules/secret_target.h"
#include "protocol/wording/words.h"

static char *working_directory(void) {
    g_autofree char *spelled = g_get_current_dir();
    return path_canonical(spelled, NULL);
}

static void allow_host_of_secret(Setup *setup, const char *target, const char *origin) {
    g_auto(SecretTarget) secret = secret_target_split(target);
    if (!g_str_has_prefix(secret.endpoint, SECRET_OWN_HOSTS) || secret.endpoint[1] == '.')
        setup_allow(setup, KIND_NET, secret.endpoint, origin, ALLOW_DELIBERATE);
}

static bool allow_flag(Setup *setup, Kind kind, const char *text, GError **error) {
    g_autofree char *flag = g_strconcat("--", kind_name(kind), NULL);
    g_autofree char *cwd = working_directory();
    g_autoptr(GPtrArray) trail = g_ptr_array_new_with_free_func(g_free);
    g_autofree char *target = target_parse(kind, text, cwd, trail, error);
    if (!target)
        return false;

    if (trail_could_be_redirected(setup->policy, trail))
        return fail(error, "%s %s passes through a symlink that a run could have made; if you mean %s, name that", flag,
                    text, target);
    if (target[0] == '/' && access(target, F_OK) < 0)
        return fail_errno(error, "%s %s", flag, text);

    setup_allow(setup, kind, target, flag, ALLOW_DELIBERATE);
    if (kind == KIND_SECRET)
        allow_host_of_secret(setup, target, flag);
    return true;
}

static bool allow_flags(Setup *setup, const RunOptions *options, GError **error) {
    for (char **name = options->kept_variables; name && *name; name++)
        g_hash_table_insert(setup->variables, g_strdup(*name), g_strdup("--env"));

    for (Kind kind = 0; kind < G_N_ELEMENTS(options->allowed); kind++)
        for (char **text = options->allowed[kind]; text && *text; text++)
            if (!allow_flag(setup, kind, *text, error))
                return false;
    return true;
}

static void allow_command(Setup *setup, const char *program) {
    g_autofree char *command = path_canonical(program, NULL);
    if (!path_is_directory(command))
        setup_allow(setup, KIND_EXEC, command, "the command", ALLOW_PLAIN);
}

/* If one cannot be made, the program that needs it meets the same error. */
static void make_folders(const Setup *setup) {
    for (guint i = 0; i < setup->folders->len; i++)
        g_mkdir_with_parents(setup->folders->pdata[i], 0700);
}

void rules_allow_helpers(Setup *setup) {
    g_autofree char *helpers = places_helper(NULL);
    setup_allow(setup, KIND_EXEC, helpers, "askfirst's helpers", ALLOW_UNGUARDED);

    g_autofree char *program = places_program();
    setup_allow(setup, KIND_EXEC, program, "askfirst itself", ALLOW_UNGUARDED);

    g_autofree char *spelled = wrappers_path(NULL, NULL);
    g_autofree char *wrappers = path_canonical(spelled, NULL);
    setup_allow(setup, KIND_EXEC, wrappers, "askfirst's wrappers", ALLOW_UNGUARDED);
}

Setup *rules_for_run(const RunOptions *options, const char *program, GError **error) {
    g_autofree char *project = options->project ? project_parse(options->project, error) : project_here();
    if (options->project && !project)
        return NULL;

    g_autofree char *agent =
        options->agent ? g_strdup(options->agent) : agent_name_default(options->argv, program, project);
    if (!agent_name_check(agent, error))
        return NULL;

    g_autoptr(Setup) setup = setup_load(agent, project, options->profiles, error);
    if (!setup)
        return NULL;
    if (!allow_flags(setup, options, error))
        return NULL;

    limits_override(&setup->limits, &options->limits);
    allow_command(setup, program);
    rules_allow_helpers(setup);
    cache_setup_apply(setup);
    make_folders(setup);

    if (!project) {
        g_autofree char *cwd = working_directory();
        words_say("%s is not a project, so this run asks for every file; start it in a project's folder, or give "
                  "--project",
                  cwd);
    }
    return g_steal_pointer(&setup);
}

void rules_say_notes(const Setup *setup, guint *said) {
    for (; *said < setup->notes->len; ++*said)
        words_say("%s", (const char *)setup->notes->pdata[*said]);
}

Subject rules_subject(const Setup *setup) {
    return (Subject){.home = places_home(), .project = setup->project, .git_dir = setup->git_dir};
}
