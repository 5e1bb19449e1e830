#include "broker/launch/command.h"

#include "base/places.h"
#include "broker/report/shell_prompt.h"
#include "policy/config/cache.h"
#include "policy/config/own_sandbox.h"
#include "protocol/wording/words.h"

#include <string.h>

char *command_wrapper_folder(const char *name) {
    g_autofree char *program = g_find_program_in_path(name);
    if (!program)
        return NULL;

    g_autofree char *wrappers = places_helper("wrappers");
    return g_build_filename(wrappers, name, NULL);
}

static char *choose_program(const Setup *setup, const char *name, const char *found) {
    if (strchr(name, '/'))
        return g_strdup(name);

    static const char *const ssh_programs[] = {"ssh", "scp", "sftp", NULL};
    if (g_strv_contains(ssh_programs, name)) {
        g_autofree char *folder = places_helper("wrappers/ssh");
        return g_build_filename(folder, name, NULL);
    }

    for (guint i = 0; i < setup->caches->len; i++) {
        const Cache *cache = setup->caches->pdata[i];
        if (!cache->own || g_strcmp0(cache->wrapper, name) != 0)
            continue;

        g_autofree char *folder = command_wrapper_folder(name);
        if (folder)
            return g_build_filename(folder, name, NULL);
    }
    return g_strdup(found);
}

static void switch_off(const OwnSandbox *sandbox, GStrvBuilder *arguments, GStrv *variables) {
    g_strv_builder_addv(arguments, (const char **)sandbox->arguments);
    for (char **variable = sandbox->variables; *variable; variable++) {
        g_auto(GStrv) name_and_value = g_strsplit(*variable, "=", 2);
        *variables = g_environ_setenv(*variables, name_and_value[0], name_and_value[1], TRUE);
    }
}

Invocation command_for_run(const Setup *setup, char *const *argv, const char *found, GStrv *variables) {
    g_autoptr(GStrvBuilder) arguments = g_strv_builder_new();
    g_strv_builder_add(arguments, argv[0]);

    const OwnSandbox *sandbox = own_sandbox_find(setup->sandboxes, argv);
    if (sandbox)
        switch_off(sandbox, arguments, variables);
    if (sandbox && own_sandbox_may_be_on(sandbox, argv, setup->project))
        words_say("%s's own sandbox cannot start inside a run, so it is switched off for this launch",
                  sandbox->program);

    shell_prompt_mark(argv, arguments, variables);
    g_strv_builder_addv(arguments, (const char **)argv + 1);
    return (Invocation){choose_program(setup, argv[0], found), g_strv_builder_end(arguments)};
}

bool command_fetches_agent(char *const *argv, const char *agent) {
    static const char *const runners[] = {"bunx", "npx", "pnpx", "uvx", NULL};
    g_autofree char *name = g_path_get_basename(argv[0]);
    if (!g_strv_contains(runners, name))
        return false;

    char *const *package = argv + 1;
    while (*package && (*package)[0] == '-')
        package++;
    return *package && strstr(*package, agent);
}
