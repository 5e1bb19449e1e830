#include "broker/report/shell_prompt.h"

#include "base/places.h"

#define MARK "(askfirst) "

/* Where the run's command, if it is an interactive shell, keeps its history; or NULL. It is set before the run starts.
 */
static char *history;

static bool is_interactive(char *const *argv) {
    static const char *const options[] = {"-i",     "-l",          "-il",      "-li",         "--login",
                                          "--norc", "--noprofile", "--no-rcs", "--no-config", NULL};
    for (char *const *word = argv + 1; *word; word++) {
        if (!g_strv_contains(options, *word))
            return false;
    }
    return isatty(STDIN_FILENO) && isatty(STDERR_FILENO);
}

/* A .bashrc may replace the variable, and a login shell ignores the option, so bash gets both. */
static void mark_bash(GStrvBuilder *arguments, GStrv *variables) {
    g_autofree char *bashrc = places_helper("shell/bashrc.sh");
    g_strv_builder_add_many(arguments, "--rcfile", bashrc, NULL);

    const char *mark = "[[ $PS1 == *'" MARK "'* ]] || PS1='" MARK "'$PS1";
    const char *users = g_environ_getenv(*variables, "PROMPT_COMMAND");
    g_autofree char *both = users ? g_strconcat(users, "\n", mark, NULL) : g_strdup(mark);
    *variables = g_environ_setenv(*variables, "PROMPT_COMMAND", both, TRUE);
}

/* The .zshenv in that folder puts the user's ZDOTDIR back. */
static void mark_zsh(GStrv *variables) {
    g_autofree char *users = g_strdup(g_environ_getenv(*variables, "ZDOTDIR"));
    if (users)
        *variables = g_environ_setenv(*variables, "ASKFIRST_ZDOTDIR", users, TRUE);

    g_autofree char *folder = places_helper("shell");
    *variables = g_environ_setenv(*variables, "ZDOTDIR", folder, TRUE);
}

static void mark_fish(GStrvBuilder *arguments) {
    g_autofree char *script = places_helper("shell/prompt.fish");
    g_autofree char *quoted = g_shell_quote(script);
    g_autofree char *command = g_strconcat("source ", quoted, NULL);
    g_strv_builder_add_many(arguments, "--init-command", command, NULL);
}

static void mark_by_variable(GStrv *variables) {
    const char *users = g_environ_getenv(*variables, "PS1");
    g_autofree char *prompt = g_strconcat(MARK, users ? users : "$ ", NULL);
    *variables = g_environ_setenv(*variables, "PS1", prompt, TRUE);
}

void shell_prompt_mark(char *const *argv, GStrvBuilder *arguments, GStrv *variables) {
    static const char *const plain_shells[] = {"sh", "dash", "ash", "ksh", "mksh", NULL};
    if (!is_interactive(argv))
        return;

    g_autofree char *name = g_path_get_basename(argv[0]);
    if (g_str_equal(name, "bash") || g_str_equal(name, "zsh"))
        history = g_strdup_printf("%s/.%s_history", places_home(), name);

    bool reads_no_files = g_strv_contains((const char *const *)argv, "--no-rcs");
    if (g_str_equal(name, "bash"))
        mark_bash(arguments, variables);
    else if (g_str_equal(name, "zsh") && !reads_no_files)
        mark_zsh(variables);
    else if (g_str_equal(name, "fish"))
        mark_fish(arguments);
    else if (g_str_equal(name, "zsh") || g_strv_contains(plain_shells, name))
        mark_by_variable(variables);
}

bool shell_prompt_is_own_history(const char *path) {
    return g_strcmp0(path, history) == 0;
}
