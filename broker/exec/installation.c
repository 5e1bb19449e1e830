#include "broker/exec/installation.h"

#include "base/disk.h"
#include "base/path.h"
#include "broker/call/resolve.h"
#include "broker/kernel/locks.h"
#include "policy/config/identity.h"
#include "policy/config/written_rule.h"
#include "policy/rules/package.h"

enum { MAX_OPTIONS = 32 };

struct Installation {
    const GPtrArray *trees;

    /* What the first process runs. Either may be NULL, and tables_lock guards both. */
    char *program;
    char *interpreter;
};

Installation *installation_new(const Setup *setup) {
    Installation *installation = g_new0(Installation, 1);
    installation->trees = setup->installation;
    return installation;
}

/* Any other option might have the interpreter run other code than the script's. */
static bool only_tunes_interpreter(const char *option) {
    static const char *const prefixes[] = {"--max-", "--no-", "--disable-", "--enable-", "--expose-"};
    for (size_t i = 0; i < G_N_ELEMENTS(prefixes); i++)
        if (g_str_has_prefix(option, prefixes[i]))
            return true;
    return false;
}

/* Finds the script that an interpreter is told to run. */
static bool resolve_script(const Start *start, Target *script) {
    for (guint64 i = 1; i <= MAX_OPTIONS; i++) {
        guint64 address;
        if (call_read(start->call, start->argv + i * sizeof address, &address, sizeof address) < 0 || !address)
            return false;

        char argument[PATH_MAX];
        if (call_read_string(start->call, address, argument, sizeof argument) < 0)
            return false;
        if (only_tunes_interpreter(argument))
            continue;
        if (argument[0] == '-')
            return false;

        return resolve_object(start->call, AT_FDCWD, argument, LOOKUP_FOLLOW, script) == 0 && !script->has_no_path;
    }
    return false;
}

static bool starts_interpreter(const Start *start) {
    return start->program->type != PROGRAM_SCRIPT && program_is_interpreter(target_name(start->file));
}

void installation_follow(Installation *installation, const Start *start) {
    char *program = NULL;
    char *interpreter = NULL;
    g_auto(Target) script = TARGET_INIT;

    if (!starts_interpreter(start)) {
        program = g_strdup(start->file->path);
    } else if (resolve_script(start, &script)) {
        program = g_strdup(script.path);
        interpreter = g_strdup(start->file->path);
    }
    if (start->program->type == PROGRAM_SCRIPT && start->program->interpreter[0] == '/')
        interpreter = path_canonical(start->program->interpreter, NULL);

    HOLD_LOCK(&tables_lock);
    g_free(installation->program);
    g_free(installation->interpreter);
    installation->program = program;
    installation->interpreter = interpreter;
}

static bool could_be_redirected(const Call *call, const Target *file) {
    if (!file->spelled || g_str_equal(file->spelled, "/proc/self/exe"))
        return false;

    g_autoptr(GPtrArray) trail = g_ptr_array_new_with_free_func(g_free);
    g_autofree char *canonical = path_canonical(file->spelled, trail);
    return !g_str_equal(canonical, file->path) || trail_could_be_redirected(call->pass.policy, trail);
}

bool start_could_be_redirected(const Start *start) {
    return could_be_redirected(start->call, start->file);
}

static bool contains(Installation *installation, const char *path) {
    for (guint i = 0; i < installation->trees->len; i++)
        if (path_within(path, installation->trees->pdata[i]))
            return true;

    HOLD_LOCK(&tables_lock);
    const char *program = installation->program;
    return program && (g_str_equal(path, program) || package_comes_with(program, path));
}

static bool is_own_interpreter(Installation *installation, const char *path) {
    HOLD_LOCK(&tables_lock);
    return g_strcmp0(path, installation->interpreter) == 0;
}

/* With this variable, a program that Bun has compiled is Bun itself, and runs the script that it is given. */
static bool may_act_as_interpreter(const Start *start) {
    g_auto(GStrv) variables = call_read_strings(start->call, start->envp);
    return !variables || g_environ_getenv(variables, "BUN_BE_BUN");
}

static bool has_program(Installation *installation, const Start *start) {
    if (!contains(installation, start->file->path))
        return false;
    return !start_could_be_redirected(start) && !may_act_as_interpreter(start);
}

/* An interpreter runs whatever it is given, so even one that comes with the agent counts only by its script. */
bool installation_has(Installation *installation, const Start *start) {
    if (!starts_interpreter(start))
        return has_program(installation, start);

    if (!is_own_interpreter(installation, start->file->path))
        return false;

    g_auto(Target) script = TARGET_INIT;
    if (!resolve_script(start, &script) || !contains(installation, script.path))
        return false;
    return !start_could_be_redirected(start) && !could_be_redirected(start->call, &script);
}
