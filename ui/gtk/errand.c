#include "ui/gtk/errand.h"

#include "base/places.h"
#include "protocol/wording/words.h"
#include "ui/gtk/background.h"

#include <gio/gio.h>
#include <sys/mman.h>

enum { MAX_OUTPUT = 512 * 1024 };

typedef struct {
    GStrv argv;
    ErrandDone done;
    gpointer data;
    ErrandResult result;
} Errand;

static GStrv read_lines(int fd, bool *is_cut) {
    g_autofree char *text = g_malloc0(MAX_OUTPUT + 1);
    *is_cut = pread(fd, text, MAX_OUTPUT, 0) == MAX_OUTPUT;
    return words_lines(text);
}

static char *read_complaint(int fd) {
    bool is_cut;
    g_auto(GStrv) lines = read_lines(fd, &is_cut);
    g_autofree char *joined = g_strjoinv("\n", lines);

    GString *text = g_string_new(g_strchomp(joined));
    g_string_replace(text, "askfirst: ", "", 0);
    return g_string_free(text, FALSE);
}

/* The output goes to files and not to pipes, so that a rewind runs to its end even if the window is closed. */
static bool run_command(GStrv argv, ErrandResult *result, GError **error) {
    AUTO_FD int output = memfd_create("output", MFD_CLOEXEC);
    AUTO_FD int complaint = memfd_create("complaint", MFD_CLOEXEC);
    if (output < 0 || complaint < 0)
        return fail_errno(error, "cannot start %s", argv[0]);

    g_autoptr(GSubprocessLauncher) launcher = g_subprocess_launcher_new(G_SUBPROCESS_FLAGS_NONE);
    g_subprocess_launcher_take_stdout_fd(launcher, dup(output));
    g_subprocess_launcher_take_stderr_fd(launcher, dup(complaint));

    g_autoptr(GSubprocess) child = g_subprocess_launcher_spawnv(launcher, (const char *const *)argv, error);
    if (!child || !g_subprocess_wait(child, NULL, error))
        return false;
    if (!g_subprocess_get_if_exited(child))
        return fail(error, "askfirst %s was killed; try it again", argv[1]);

    result->has_succeeded = g_subprocess_get_successful(child);
    result->output = read_lines(output, &result->is_cut);
    result->complaint = read_complaint(complaint);
    return true;
}

static void work(gpointer job) {
    Errand *errand = job;
    g_autoptr(GError) error = NULL;
    if (run_command(errand->argv, &errand->result, &error))
        return;

    errand->result.output = g_new0(char *, 1);
    errand->result.complaint = words_visible(error->message);
}

static void finish(gpointer job) {
    Errand *errand = job;
    errand->done(&errand->result, errand->data);

    g_free(errand->result.complaint);
    g_strfreev(errand->result.output);
    g_strfreev(errand->argv);
    g_free(errand);
}

void errand_start(const char *const *arguments, ErrandDone done, gpointer data) {
    g_autofree char *program = places_program();
    g_autoptr(GStrvBuilder) argv = g_strv_builder_new();
    g_strv_builder_add(argv, program);
    g_strv_builder_addv(argv, (const char **)arguments);

    Errand *errand = g_new0(Errand, 1);
    errand->argv = g_strv_builder_end(argv);
    errand->done = done;
    errand->data = data;
    background_run(work, finish, errand);
}
