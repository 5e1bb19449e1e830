#include "policy/config/settings.h"

#include "base/disk.h"
#include "base/path.h"
#include "base/places.h"
#include "policy/config/cache.h"
#include "policy/config/found_reads.h"
#include "policy/config/own_sandbox.h"

#include <string.h>

/* Of several values for one variable, the first holds. */
static bool read_default_variable(Setup *setup, const char *text, GError **error) {
    size_t length = strspn(text, VARIABLE_CHARACTERS);
    if (length == 0 || text[length] != '=')
        return fail(error, "write set = NAME=VALUE");

    g_autofree char *name = g_strndup(text, length);
    setup->defaults = g_environ_setenv(setup->defaults, name, text + length + 1, FALSE);
    return true;
}

static bool read_ask_at_lookup(Setup *setup, const char *text, GError **error) {
    if (!rulefile_read_boolean(text, &setup->asks_at_lookup, error))
        return false;
    if (!setup->asks_at_lookup)
        return true;

    /* A resolver gives up after ten seconds. These are glibc's limits, with which it outlasts a prompt. */
    return read_default_variable(setup, "RES_OPTIONS=timeout:30 attempts:5", error);
}

static bool read_left_out(Setup *setup, const char *pattern, GError **error) {
    if (!pattern[0] || pattern[strspn(pattern, VARIABLE_CHARACTERS "*")] != '\0')
        return fail(error, "'%s' is no variable's name; write one name a line, with * for any letters", pattern);

    g_ptr_array_add(setup->left_out, g_strdup(pattern));
    return true;
}

static bool read_folder(Setup *setup, const RuleLine *line, GError **error) {
    char *path = profile_path_in_home(line->value, error);
    if (!path)
        return false;

    g_ptr_array_add(setup->folders, path);
    return true;
}

/* The user's own files are read first, so the first word on this holds. */
static bool read_commands(Setup *setup, const char *text, GError **error) {
    bool has_commands;
    if (!rulefile_read_boolean(text, &has_commands, error))
        return false;

    if (!setup->says_commands)
        setup->has_commands = has_commands;
    setup->says_commands = true;
    return true;
}

static bool read_installation(Setup *setup, const char *text, GError **error) {
    if (text[0] != '/' && !g_str_has_prefix(text, "~/"))
        return fail(error, "write the whole path of the agent's program or its folder, such as ~/.myagent/bin");

    g_autofree char *path = path_expand(text, places_home(), "/");
    g_ptr_array_add(setup->installation, path_canonical(path, NULL));
    return true;
}

bool settings_read_profile_key(Setup *setup, const RuleLine *line, GError **error) {
    if (g_str_equal(line->key, "set"))
        return read_default_variable(setup, line->value, error);

    if (g_str_equal(line->key, "commands"))
        return read_commands(setup, line->value, error);

    if (g_str_equal(line->key, "installation"))
        return read_installation(setup, line->value, error);

    if (g_str_equal(line->key, "no-stand-in"))
        return read_left_out(setup, line->value, error);

    if (g_str_equal(line->key, "ask-at-lookup"))
        return read_ask_at_lookup(setup, line->value, error);

    if (g_str_equal(line->key, "sandbox-flag")) {
        if (!setup->sandbox_flag)
            setup->sandbox_flag = g_strdup(line->value);
        return true;
    }
    if (g_str_has_prefix(line->key, "sandbox-"))
        return own_sandbox_read_key(setup->sandboxes, line, error);

    if (g_str_equal(line->key, "make-folder"))
        return read_folder(setup, line, error);
    if (g_str_equal(line->key, "read-above"))
        return found_reads_above(setup, line, error);
    if (g_str_equal(line->key, "read-linked"))
        return found_reads_linked(setup, line, error);
    if (g_str_equal(line->key, "read-plain"))
        return found_reads_plain(setup, line, error);

    return fail(error, "unknown key '%s'; use include, replace, set, or another that askfirst-profile(5) lists",
                line->key);
}

/* The user's own files are read first, so of several commands for one name the first holds. */
bool settings_read_source_key(Setup *setup, const RuleLine *line, GError **error) {
    const char *text = line->value;
    size_t length = strspn(text, VARIABLE_CHARACTERS);
    const char *command = text + length + strspn(text + length, " \t");
    if (!g_str_equal(line->key, "command") || length == 0 || !g_ascii_isspace(text[length]) || !command[0])
        return fail(error, "write command = NAME COMMAND, such as: command = OPENAI_API_KEY pass show openai");
    if (line->value_with_comment)
        return fail(error, "a command may hold ; or #, so put a comment on its own line, or quote the whole value");

    g_autofree char *name = g_strndup(text, length);
    setup->sources = g_environ_setenv(setup->sources, name, command, FALSE);
    return true;
}

bool settings_read_cache_key(Setup *setup, const RuleLine *line, GError **error) {
    return cache_read_key(setup->caches, line, error);
}
