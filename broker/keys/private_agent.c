#include "broker/keys/private_agent.h"

#include "base/places.h"
#include "base/tree.h"
#include "broker/report/notices.h"
#include "broker/vault/outside.h"

#include <fcntl.h>
#include <string.h>

#define SOCKET_NAME "socket"

/* ssh-agent runs this once it listens. Its input ends when the broker does, even by SIGKILL. */
#define WATCHING_SCRIPT "echo; read line; kill $SSH_AGENT_PID"

static bool start_in(const char *folder, GError **error) {
    g_autofree char *program = outside_find("ssh-agent", error);
    if (!program)
        return false;

    const char *const argv[] = {program, "-a", SOCKET_NAME, "/bin/sh", "-c", WATCHING_SCRIPT, NULL};
    GSpawnFlags flags = G_SPAWN_DO_NOT_REAP_CHILD | G_SPAWN_STDERR_TO_DEV_NULL;
    g_auto(GStrv) environment = outside_environment();
    int lifeline;
    AUTO_FD int output = -1;
    if (!g_spawn_async_with_pipes_and_fds(folder, argv, (const char *const *)environment, flags, outside_detach, NULL,
                                          -1, -1, -1, NULL, NULL, 0, NULL, &lifeline, &output, NULL, error))
        return false;

    if (TEMP_FAILURE_RETRY(read(output, &(char){0}, 1)) == 1)
        return true;

    close(lifeline);
    return fail(error, "%s could not listen in %s", program, folder);
}

static int start_and_pin(const char *folder, GError **error) {
    if (!start_in(folder, error))
        return -1;

    g_autofree char *path = g_build_filename(folder, SOCKET_NAME, NULL);
    int pin = open(path, O_PATH | O_CLOEXEC);
    if (pin < 0)
        (void)fail_errno(error, "cannot open %s", path);
    return pin;
}

/* The socket is made where no run can reach it. Then it loses its name, and only the pin leads to it. */
static int start(GError **error) {
    g_autofree char *state = places_state_dir();
    g_autofree char *folder = g_build_filename(state, "agent-XXXXXX", NULL);
    if (!g_mkdtemp(folder)) {
        (void)fail_errno(error, "cannot make a folder in %s", state);
        return -1;
    }

    int pin = start_and_pin(folder, error);
    tree_remove(AT_FDCWD, folder);
    return pin;
}

int private_agent_pin(void) {
    static gsize has_tried;
    static int pin;
    if (!g_once_init_enter(&has_tried))
        return pin;

    g_autoptr(GError) error = NULL;
    pin = start(&error);
    if (pin < 0)
        notice_once("this run can neither verify ssh hosts nor use key files: %s", error->message);
    g_once_init_leave(&has_tried, 1);
    return pin;
}

/* ssh-add has no terminal, so it can get a passphrase only from an askpass program. */
static GStrv environment_for_adding(const Inventory *inventory) {
    GStrv environment = g_environ_setenv(outside_environment(), "SSH_AUTH_SOCK", OUTSIDE_EXTRA_FILE, TRUE);
    const char *askpass = g_getenv("SSH_ASKPASS");
    if (!askpass)
        return environment;

    g_autofree char *program = g_find_program_in_path(askpass);
    if (!program || !inventory_trusts(inventory, program))
        return g_environ_setenv(environment, "SSH_ASKPASS_REQUIRE", "never", TRUE);

    environment = g_environ_setenv(environment, "SSH_ASKPASS", program, TRUE);
    return g_environ_setenv(environment, "SSH_ASKPASS_REQUIRE", "force", FALSE);
}

bool private_agent_add(const Inventory *inventory, const char *path, GError **error) {
    int pin = private_agent_pin();
    if (pin < 0)
        return fail(error, "the ssh key %s cannot be used without ssh-agent", path);

    g_auto(GStrv) environment = environment_for_adding(inventory);
    OutsideCommand command = {
        .argv = (const char *[]){"ssh-add", "-qk", path, NULL}, .environment = environment, .extra = pin};
    g_auto(OutsideResult) result = {0};
    if (!outside_run(&command, &result, error))
        return false;
    if (result.status == 0)
        return true;

    if (strstr(result.errors, "UNPROTECTED PRIVATE KEY"))
        return fail(error, "the ssh key %s is not used, since others can read it; run chmod 600 on it", path);
    return fail(error,
                "the ssh key %s could not be unlocked, and a passphrase is never typed inside a run; add the key to "
                "your agent with ssh-add in another terminal, or set SSH_ASKPASS before the run starts",
                path);
}
