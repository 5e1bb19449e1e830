#include "broker/vault/outside.h"

#include "base/disk.h"
#include "base/lock.h"
#include "broker/guards/tool.h"

#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <string.h>
#include <sys/stat.h>

/* The main loop reaps every child of the broker, so a shell reports the exit status through a pipe. */
#define REPORTING_SCRIPT "\"$@\" 3>&-; echo $? >&3"

#define TIME_LIMIT (5 * G_TIME_SPAN_MINUTE)

enum { DECIMAL = 10, MAX_OUTPUT = 1 << 20 };

void outside_result_clear(OutsideResult *result) {
    if (result->output)
        explicit_bzero(result->output, strlen(result->output));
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
    struct stat st;
    if (fstat(fd, &st) == 0 && st.st_size > MAX_OUTPUT)
        return fail(error, "it printed more than %d MiB", MAX_OUTPUT >> 20);
    return g_file_get_contents(path_of_fd(fd).text, text, NULL, error);
}

static bool await_status(int reader, GPid pid, const char *name, int *status, GError **error) {
    if (poll(&(struct pollfd){.fd = reader, .events = POLLIN}, 1, TIME_LIMIT / G_TIME_SPAN_MILLISECOND) <= 0) {
        killpg(pid, SIGKILL);
        return fail(error, "%s did not end within five minutes", name);
    }

    char text[sizeof "255\n"] = "";
    if (read(reader, text, sizeof text - 1) <= 0)
        return fail(error, "%s was killed", name);

    *status = (int)g_ascii_strtoll(text, NULL, DECIMAL);
    return true;
}

bool outside_run(const OutsideCommand *command, OutsideResult *result, GError **error) {
    lock_assert_none_held();
    const char *name = command->argv[0];
    g_autofree char *program = outside_find(name, error);
    if (!program)
        return false;

    /* These are files, since a daemon that the program starts may keep a pipe open. */
    AUTO_FD int input = tool_input(command->input, command->input_size);
    AUTO_FD int output = tool_input("", 0);
    AUTO_FD int errors = tool_input("", 0);
    int ends[2];
    if (input < 0 || output < 0 || errors < 0 || pipe2(ends, O_CLOEXEC) < 0)
        return fail_errno(error, "cannot start %s", name);
    AUTO_FD int status_reader = ends[0];
    AUTO_FD int status_writer = ends[1];

    g_auto(GStrv) argv = with_shell(program, command->argv + 1);
    g_auto(GStrv) environment = command->environment ? g_strdupv(command->environment) : outside_environment();
    GPid pid;
    const int fds[] = {status_writer, command->extra};
    const int numbers[] = {3, 4};
    if (!g_spawn_async_with_pipes_and_fds("/", (const char *const *)argv, (const char *const *)environment,
                                          G_SPAWN_DO_NOT_REAP_CHILD, outside_detach, NULL, input, output, errors, fds,
                                          numbers, command->extra < 0 ? 1 : 2, &pid, NULL, NULL, NULL, error))
        return false;
    fd_clear(&status_writer);

    if (!await_status(status_reader, pid, name, &result->status, error))
        return false;
    return read_text(output, &result->output, error) && read_text(errors, &result->errors, error);
}
