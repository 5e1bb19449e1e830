#include "broker/vault/outside.h"

#include "base/disk.h"
#include "base/lock.h"
#include "broker/guards/tool.h"

#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>

#define TIME_LIMIT (2 * G_TIME_SPAN_MINUTE)

/* The main loop reaps every child of the broker, so the shell reports the command's status on a descriptor. */
#define WRAPPER "(eval \"$1\") 3>&-; echo $? >&3"

enum { STATUS_FD = 3, MAX_OUTPUT = 64 << 10, NOT_FOUND = 127, DECIMAL = 10 };

static bool run_can_write(const Outside *outside, const Policy *policy, const char *path) {
    g_autofree char *canonical = path_canonical(path, NULL);
    g_autofree char *inside = g_build_filename(canonical, "program", NULL);
    const char *target = path_is_directory(canonical) ? inside : canonical;

    Facts facts = {.now = g_get_real_time(), .type = S_IFREG, .owner = OWNER_OTHER, .secrecy = SECRECY_SECRET};
    return judge(outside->subject, &(Capability){ACTION_WRITE, target}, &facts, policy).verdict == VERDICT_ALLOW;
}

/* A list of paths without those that the run can write, or NULL if that leaves none. Any other text stays as it is. */
static char *without_writable_paths(const Outside *outside, const Policy *policy, const char *value) {
    g_auto(GStrv) parts = g_strsplit(value, ":", -1);
    g_autoptr(GStrvBuilder) builder = g_strv_builder_new();
    for (char **part = parts; *part; part++) {
        bool is_writable =
            g_path_is_absolute(*part) && !g_str_equal(*part, "/dev/null") && run_can_write(outside, policy, *part);
        if (!is_writable)
            g_strv_builder_add(builder, *part);
    }

    g_auto(GStrv) kept = g_strv_builder_end(builder);
    return kept[0] || !parts[0] ? g_strjoinv(":", kept) : NULL;
}

/* Without these a program finds none of the user's settings. Those that name commands ask whatever is granted. */
static bool names_own_place(const char *name) {
    return g_str_equal(name, "HOME") || g_str_equal(name, "XDG_CONFIG_HOME");
}

GStrv outside_environment(const Outside *outside) {
    g_autoptr(Policy) policy = grant_cache_policy(outside->grants, &(guint){0});
    g_auto(GStrv) names = g_listenv();
    GStrv variables = g_new0(char *, 1);

    for (char **name = names; *name; name++) {
        const char *whole = g_getenv(*name);
        g_autofree char *value =
            names_own_place(*name) ? g_strdup(whole) : without_writable_paths(outside, policy, whole);
        if (value)
            variables = g_environ_setenv(variables, *name, value, TRUE);
    }
    return g_environ_setenv(variables, "GIT_TERMINAL_PROMPT", "0", TRUE);
}

/* Its session keeps the user's terminal and Ctrl-C from it, and lets it be ended together with its own children. */
static void prepare_child(gpointer data G_GNUC_UNUSED) {
    sigset_t none;
    sigemptyset(&none);
    sigprocmask(SIG_SETMASK, &none, NULL);
    setsid();
}

static bool await_success(int status_fd, GPid pid, GError **error) {
    struct pollfd ended = {.fd = status_fd, .events = POLLIN};
    if (poll(&ended, 1, TIME_LIMIT / G_TIME_SPAN_MILLISECOND) <= 0) {
        killpg(pid, SIGKILL);
        return fail(error, "it did not end within two minutes");
    }

    char text[sizeof "255\n"] = "";
    if (read(status_fd, text, sizeof text - 1) <= 0)
        return fail(error, "it was killed");

    int status = (int)g_ascii_strtoll(text, NULL, DECIMAL);
    if (status == NOT_FOUND)
        return fail(error, "its program was not found on PATH, outside the folders that the run can write");
    if (status != 0)
        return fail(error, "it exited with status %d; the user can try it in a terminal to see why", status);
    return true;
}

static char *read_output(int fd, GError **error) {
    struct stat st;
    if (fstat(fd, &st) < 0 || st.st_size > MAX_OUTPUT) {
        (void)fail(error, "it printed more than %d KiB", MAX_OUTPUT >> 10);
        return NULL;
    }

    g_autofree char *text = g_malloc0(st.st_size + 1);
    if (pread(fd, text, st.st_size, 0) < 0) {
        (void)fail_errno(error, "its output cannot be read");
        return NULL;
    }
    return g_steal_pointer(&text);
}

char *outside_run(const Outside *outside, const char *command, const char *input, GError **error) {
    lock_assert_none_held();
    AUTO_FD int input_fd = tool_input(input, strlen(input));

    /* An agent that the command starts, such as gpg's, could keep a pipe open. */
    AUTO_FD int output_fd = memfd_create("askfirst-source", MFD_CLOEXEC);
    int status_pipe[2];
    if (input_fd < 0 || output_fd < 0 || pipe2(status_pipe, O_CLOEXEC) < 0) {
        (void)fail_errno(error, "it cannot be started");
        return NULL;
    }
    AUTO_FD int status_fd = status_pipe[0];

    const char *argv[] = {"/bin/sh", "-c", WRAPPER, "sh", command, NULL};
    g_auto(GStrv) variables = outside_environment(outside);
    GSpawnFlags flags = G_SPAWN_DO_NOT_REAP_CHILD | G_SPAWN_STDERR_TO_DEV_NULL;
    GPid pid;
    bool has_started = g_spawn_async_with_pipes_and_fds("/", argv, (const char *const *)variables, flags, prepare_child,
                                                        NULL, input_fd, output_fd, -1, &status_pipe[1],
                                                        &(int){STATUS_FD}, 1, &pid, NULL, NULL, NULL, error);
    close(status_pipe[1]);

    if (!has_started || !await_success(status_fd, pid, error))
        return NULL;
    return read_output(output_fd, error);
}
