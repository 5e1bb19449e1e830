#include "ui/cli/wrap/shells.h"

#include "base/places.h"
#include "policy/config/wrappers.h"
#include "protocol/wording/words.h"

#include <string.h>

/* These name no user, so they can go with the dotfiles to a computer where nothing is wrapped. */
#define SH_SCRIPT "\"$HOME/" WRAPPERS_IN_HOME "/init.sh\""
#define SH_LINE "if [ -r " SH_SCRIPT " ]; then . " SH_SCRIPT "; fi # askfirst wrap"
#define FISH_SCRIPT "\"$HOME/" WRAPPERS_IN_HOME "/init.fish\""
#define FISH_LINE "if test -r " FISH_SCRIPT "; source " FISH_SCRIPT "; end # askfirst wrap"

static bool is_installed(const char *shell) {
    g_autofree char *program = g_find_program_in_path(shell);
    if (program)
        return true;

    const char *login_shell = g_getenv("SHELL");
    g_autofree char *name = login_shell ? g_path_get_basename(login_shell) : NULL;
    return g_strcmp0(name, shell) == 0;
}

static bool copy_script(const char *name) {
    g_autofree char *shipped = places_helper("wrap");
    g_autofree char *source = g_build_filename(shipped, name, NULL);
    g_autofree char *copy = wrappers_path(name, NULL);

    g_autoptr(GError) error = NULL;
    g_autofree char *text = NULL;
    if (g_file_get_contents(source, &text, NULL, &error) && g_file_set_contents(copy, text, -1, &error))
        return true;

    words_say("cannot set up your shells: %s", error->message);
    return false;
}

static bool hook(Traces *traces, const char *shell, const char *path, const char *line) {
    g_autoptr(GError) error = NULL;
    if (traces_add_line(traces, path, line, &error))
        return true;

    words_say("%s; %s starts agents unconfined until that file ends with this line: %s", error->message, shell, line);
    return false;
}

/* A login shell reads the first of these, which need not read .bashrc, or may change PATH after it. */
static char *bash_login_file(void) {
    static const char *const names[] = {".bash_profile", ".bash_login"};
    for (size_t i = 0; i < G_N_ELEMENTS(names); i++) {
        g_autofree char *path = g_build_filename(places_home(), names[i], NULL);
        if (access(path, R_OK) == 0)
            return g_steal_pointer(&path);
    }
    return g_build_filename(places_home(), ".profile", NULL);
}

static bool set_up_bash(Traces *traces) {
    g_autofree char *interactive = g_build_filename(places_home(), ".bashrc", NULL);
    g_autofree char *login = bash_login_file();
    bool has_interactive = hook(traces, "bash", interactive, SH_LINE);
    bool has_login = hook(traces, "bash, as a login shell,", login, SH_LINE);
    return has_interactive && has_login;
}

/* ZDOTDIR is mostly set in a .zshenv, and often not exported, so only zsh can tell it. NULL if it does not. */
static char *ask_zsh_for_folder(void) {
    char *argv[] = {"zsh", "-c", "printf '\\n%s' \"${ZDOTDIR:-$HOME}\"", NULL};
    g_autofree char *output = NULL;
    GSpawnFlags flags = G_SPAWN_SEARCH_PATH | G_SPAWN_STDERR_TO_DEV_NULL;
    if (!g_spawn_sync(places_home(), argv, NULL, flags, NULL, NULL, &output, NULL, NULL, NULL))
        return NULL;

    const char *last_break = strrchr(output, '\n');
    if (!last_break || last_break[1] != '/')
        return NULL;
    return g_strdup(last_break + 1);
}

static char *zsh_folder(void) {
    char *told = ask_zsh_for_folder();
    if (told)
        return told;

    const char *named = g_getenv("ZDOTDIR");
    return g_strdup(named && named[0] == '/' ? named : places_home());
}

static bool set_up_zsh(Traces *traces) {
    g_autofree char *folder = zsh_folder();
    g_autofree char *path = g_build_filename(folder, ".zshrc", NULL);
    return hook(traces, "zsh", path, SH_LINE);
}

static bool set_up_fish(Traces *traces) {
    g_autofree char *own_config = places_config_dir();
    g_autofree char *config = g_path_get_dirname(own_config);
    g_autofree char *path = g_build_filename(config, "fish/conf.d/askfirst-wrap.fish", NULL);
    return hook(traces, "fish", path, FISH_LINE);
}

bool shells_set_up(Traces *traces) {
    if (!copy_script("init.sh") || !copy_script("init.fish"))
        return false;

    bool is_complete = true;
    if (is_installed("bash") && !set_up_bash(traces))
        is_complete = false;
    if (is_installed("zsh") && !set_up_zsh(traces))
        is_complete = false;
    if (is_installed("fish") && !set_up_fish(traces))
        is_complete = false;
    return is_complete;
}
