#include "policy/config/own_sandbox.h"

#include "base/places.h"
#include "base/tree.h"
#include "policy/config/profile_path.h"
#include "policy/config/profile_search.h"

#include <fcntl.h>
#include <string.h>

#define SANDBOX_WORD "sandbox"

enum { MAX_SETTINGS_SIZE = 1 << 20 };

void own_sandbox_free(gpointer data) {
    OwnSandbox *sandbox = data;
    g_free(sandbox->origin);
    g_free(sandbox->program);
    g_strfreev(sandbox->variables);
    g_strfreev(sandbox->arguments);
    g_ptr_array_unref(sandbox->unless);
    g_ptr_array_unref(sandbox->settings);
    g_free(sandbox);
}

static bool is_assignment(const char *word) {
    size_t length = strspn(word, VARIABLE_CHARACTERS);
    return length > 0 && word[length] == '=';
}

static bool read_switch(GPtrArray *sandboxes, const RuleLine *line, GError **error) {
    g_auto(GStrv) words = NULL;
    if (!g_shell_parse_argv(line->value, NULL, &words, error))
        return false;

    g_autoptr(GStrvBuilder) variables = g_strv_builder_new();
    char **program = words;
    for (; *program && is_assignment(*program); program++)
        g_strv_builder_add(variables, *program);
    if (!*program || **program == '-' || strchr(*program, '/'))
        return fail(error, "write sandbox-off = [NAME=VALUE…] PROGRAM [ARGUMENT…], with no folder before PROGRAM");

    OwnSandbox *sandbox = g_new0(OwnSandbox, 1);
    sandbox->origin = g_strdup(line->origin);
    sandbox->program = g_strdup(*program);
    sandbox->variables = g_strv_builder_end(variables);
    sandbox->arguments = g_strdupv(program + 1);
    sandbox->unless = g_ptr_array_new_with_free_func(g_free);
    sandbox->settings = g_ptr_array_new_with_free_func(g_free);
    g_ptr_array_add(sandboxes, sandbox);
    return true;
}

bool own_sandbox_read_key(GPtrArray *sandboxes, const RuleLine *line, GError **error) {
    if (g_str_equal(line->key, "sandbox-off"))
        return read_switch(sandboxes, line, error);

    bool is_unless = g_str_equal(line->key, "sandbox-unless");
    if (!is_unless && !g_str_equal(line->key, "sandbox-settings"))
        return fail(error, "unknown key '%s'; use sandbox-off, sandbox-unless, sandbox-settings or sandbox-flag",
                    line->key);

    OwnSandbox *last = sandboxes->len > 0 ? sandboxes->pdata[sandboxes->len - 1] : NULL;
    if (!last || !profile_origins_share_file(last->origin, line->origin))
        return fail(error, "%s needs a line with sandbox-off before it", line->key);

    g_ptr_array_add(is_unless ? last->unless : last->settings, g_strdup(line->value));
    return true;
}

static bool has_option(char *const *argv, const char *option) {
    size_t length = strlen(option);
    for (char *const *word = argv + 1; *word && !g_str_equal(*word, "--"); word++) {
        if (!g_str_has_prefix(*word, option))
            continue;
        if ((*word)[length] == '\0' || (*word)[length] == '=')
            return true;
    }
    return false;
}

static bool applies(const OwnSandbox *sandbox, char *const *argv) {
    for (guint i = 0; i < sandbox->unless->len; i++)
        if (has_option(argv, sandbox->unless->pdata[i]))
            return false;
    return sandbox->variables[0] || sandbox->arguments[0];
}

const OwnSandbox *own_sandbox_find(const GPtrArray *sandboxes, char *const *argv) {
    g_autofree char *name = g_path_get_basename(argv[0]);
    for (guint i = 0; i < sandboxes->len; i++) {
        const OwnSandbox *sandbox = sandboxes->pdata[i];
        if (g_str_equal(sandbox->program, name))
            return applies(sandbox, argv) ? sandbox : NULL;
    }
    return NULL;
}

/* This decides only whether a line is said, so looking for the word is enough. */
static bool mentions_sandbox(const char *path) {
    g_autoptr(GBytes) text = tree_read_file(AT_FDCWD, path, 0, MAX_SETTINGS_SIZE);
    return text && strcasestr(g_bytes_get_data(text, NULL), SANDBOX_WORD);
}

static bool user_has_other_value(const char *assignment) {
    g_auto(GStrv) name_and_value = g_strsplit(assignment, "=", 2);
    const char *value = g_getenv(name_and_value[0]);
    return value && !g_str_equal(value, name_and_value[1]);
}

bool own_sandbox_may_be_on(const OwnSandbox *sandbox, char *const *argv, const char *project) {
    if (sandbox->settings->len == 0 || has_option(argv, "--" SANDBOX_WORD) || has_option(argv, "-s"))
        return true;

    for (char **variable = sandbox->variables; *variable; variable++)
        if (user_has_other_value(*variable))
            return true;

    for (guint i = 0; i < sandbox->settings->len; i++) {
        g_autofree char *path = profile_path_expand(sandbox->settings->pdata[i], project ? project : places_home());
        if (path && mentions_sandbox(path))
            return true;
    }
    return false;
}
