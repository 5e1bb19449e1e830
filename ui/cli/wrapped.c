#include "ui/cli/wrapped.h"

#include "broker/launch/options.h"
#include "policy/config/wrappers.h"
#include "protocol/wording/words.h"
#include "ui/cli/own_broker.h"

#include <string.h>

#define USUAL_PATH "/usr/local/bin:/usr/bin:/bin"

static void take_wrappers_off_path(void) {
    const char *search_path = g_getenv("PATH");
    if (!search_path)
        return;

    g_autofree char *others = wrappers_remove_from(search_path);
    if (!g_str_equal(others, search_path))
        g_setenv("PATH", others[0] ? others : USUAL_PATH, TRUE);
}

/* An editor's PATH lacks what a shell's start-up files add. Under nvm, the agent's `node` lies in this folder too. */
static void put_folder_on_path(const char *program) {
    const char *others = g_getenv("PATH");
    g_autofree char *folder = g_path_get_dirname(program);
    g_autofree char *search_path = g_strconcat(folder, ":", others ? others : USUAL_PATH, NULL);
    g_setenv("PATH", search_path, TRUE);
}

bool wrapped_resolve(char **argv, GError **error) {
    take_wrappers_off_path();

    char *wrapper = strchr(argv[0], '/') ? wrappers_name_at(argv[0]) : NULL;
    if (wrapper) {
        g_free(argv[0]);
        argv[0] = wrapper;
    }

    const char *name = argv[0];
    if (!wrappers_has(name))
        return true;

    g_autofree char *on_path = wrappers_search_path(name);
    if (on_path)
        return true;

    g_autofree char *remembered = wrappers_remembered_program(name);
    if (!remembered)
        return fail(error,
                    "%s is wrapped, but its program is neither on PATH nor where it was; install it and run askfirst "
                    "wrap %s again, or run askfirst unwrap %s",
                    name, name, name);

    put_folder_on_path(remembered);
    return true;
}

/* A script of the user's own counts as a wrapper, if it hides a program of the same name. */
static bool has_wrapper(const char *name) {
    if (strchr(name, '/'))
        return false;
    if (wrappers_has(name))
        return true;

    g_autofree char *first = g_find_program_in_path(name);
    g_autofree char *real = wrappers_search_path(name);
    return first && real && wrappers_is_one(first);
}

/* Only the broker's own answer shows a run. A variable may be left over, and a seccomp listener may be another's. */
bool wrapped_is_in_run(char *const *argv) {
    return own_broker_exists() && has_wrapper(argv[0]);
}

int wrapped_exec(char **argv) {
    if (isatty(STDIN_FILENO) && isatty(STDERR_FILENO))
        words_say("%s starts as part of this run, with this run's permissions; for its own, start it outside", argv[0]);

    g_autofree char *program = wrappers_search_path(argv[0]);
    execvp(program, argv);

    int cause = errno;
    words_say("%s: %s", program, g_strerror(cause));
    return cause == ENOENT ? EXIT_NOT_FOUND : EXIT_CANNOT_EXECUTE;
}
