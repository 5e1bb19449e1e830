#include "broker/keys/outside.h"

#include "base/disk.h"
#include "base/lock.h"
#include "broker/guards/tool.h"

#include <glib-unix.h>
#include <signal.h>

/* The main loop reaps every child of the broker, so a shell reports the exit status through a pipe. */
#define REPORTING_SCRIPT "\"$@\" 3>&-; echo $? >&3"

enum { DECIMAL = 10 };

void outside_result_clear(OutsideResult *result) {
    g_free(result->output);
    g_free(result->errors);
}

char *outside_find(const char *name, GError **error) {
    char *path = tool_find(name);
    if (!path)
        (void)fail(error, "there is no %s on PATH that root has installed; install your system's package", name);
    return path;
}

void outside_detach(gpointer unused G_GNUC_UNUSED) {
    setsid();

    sigset_t none;
    sigemptyset(&none);
    sigprocmask(SIG_SETMASK, &none, NULL);
}

static GStrv with_shell(const char *program, const char *const *arguments) {
    g_autoptr(GStrvBuilder) argv = g_strv_builder_new();
    g_strv_builder_add_many(argv, "/bin/sh", "-c", REPORTING_SCRIPT, "sh", program, NULL);
    g_strv_builder_addv(argv, (const char **)arguments);
    return g_strv_builder_end(argv);
}

static bool read_text(int fd, char **text, GError **error) {
    return g_file_get_contents(path_of_fd(fd).text, text, NULL, error);
}

bool outside_run(const OutsideCommand *command, OutsideResult *result, GError **error) {
    lock_assert_none_held();
    const char *name = command->argv[0];
    g_autofree char *program = outside_find(name, error);
    if (!program)
        return false;

    /* These are files, since a daemon that the program starts may keep a pipe open. */
    AUTO_FD int input = tool_input(command->input.data, command->input.size);
    AUTO_FD int output = tool_input("", 0);
    AUTO_FD int errors = tool_input("", 0);
    int ends[2];
    if (input < 0 || output < 0 || errors < 0 || pipe2(ends, O_CLOEXEC) < 0)
        return fail_errno(error, "cannot start %s", name);
    AUTO_FD int status_reader = ends[0];
    AUTO_FD int status_writer = ends[1];

    g_auto(GStrv) argv = with_shell(program, command->argv + 1);
    const int fds[] = {status_writer, command->extra};
    const int numbers[] = {3, 4};
    if (!g_spawn_async_with_pipes_and_fds("/", (const char *const *)argv, (const char *const *)command->environment,
                                          G_SPAWN_DO_NOT_REAP_CHILD, outside_detach, NULL, input, output, errors, fds,
                                          numbers, command->extra < 0 ? 1 : 2, NULL, NULL, NULL, NULL, error))
        return false;
    fd_clear(&status_writer);

    char status[sizeof "255\n"] = "";
    if (TEMP_FAILURE_RETRY(read(status_reader, status, sizeof status - 1)) <= 0)
        return fail(error, "%s was killed", name);

    result->status = (int)g_ascii_strtoll(status, NULL, DECIMAL);
    return read_text(output, &result->output, error) && read_text(errors, &result->errors, error);
}
