/* askfirstd: becomes the user's one daemon, or leaves that to the one that already is. */
#include "base/places.h"
#include "config.h"
#include "daemon/grants.h"
#include "daemon/scratch.h"
#include "daemon/server.h"

#include <fcntl.h>
#include <glib-unix.h>
#include <locale.h>
#include <stdio.h>
#include <sys/file.h>
#include <sys/resource.h>
#include <sys/stat.h>

enum { RECONNECT_GRACE_MS = 30 * 1000 };

static Service service;
static Server *server;

static int open_private_directory(const char *path, GError **error) {
    AUTO_FD int fd = g_mkdir_with_parents(path, 0700) < 0 ? -1 : open(path, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    struct stat st;
    if (fd < 0 || fstat(fd, &st) < 0)
        (void)fail_errno(error, "cannot create %s", path);
    else if (st.st_uid != getuid() || ((st.st_mode & 077) && fchmod(fd, 0700) < 0))
        (void)fail(error, "%s belongs to another user; check HOME and XDG_STATE_HOME", path);
    else
        return fd_steal(&fd);
    return -1;
}

/* The state directory's socket serves every session. This one is where the XDG specification has people look. */
static void listen_in_runtime_dir(void) {
    g_autofree char *path = places_runtime_dir();
    AUTO_FD int fd = path ? open_private_directory(path, NULL) : -1;
    if (fd >= 0 && flock(fd, LOCK_EX | LOCK_NB) == 0 && server_listen(server, fd, NULL)) {
        g_ptr_array_add(service.directories, g_steal_pointer(&path));
        fd_steal(&fd); /* The lock lasts as long as the process. */
    }
}

/* Leaves `server` NULL when another daemon is up. */
static bool start(GMainLoop *loop, GError **error) {
    g_autofree char *state_dir = places_state_dir();
    AUTO_FD int directory = open_private_directory(state_dir, error);
    if (directory < 0)
        return false;

    /* Starters take turns, so the one that finds the directory locked also finds the socket ready. */
    AUTO_FD int turn = openat(directory, "start.lock", O_RDWR | O_CREAT | O_CLOEXEC, 0600);
    if (turn < 0 || flock(turn, LOCK_EX) < 0)
        return fail_errno(error, "cannot lock %s", state_dir);
    if (flock(directory, LOCK_EX | LOCK_NB) < 0)
        return errno == EWOULDBLOCK || fail_errno(error, "cannot lock %s", state_dir);

    g_autofree char *database = g_build_filename(state_dir, "askfirst.db", NULL);
    if (!(service.store = store_open(database, error)) ||
        !(service.generation = protocol_map_generation(state_dir, error)))
        return false;
    atomic_fetch_add(service.generation, 1); /* The last daemon may have died between a change and its announcement. */
    service.runs = g_ptr_array_new();
    service.directories = g_ptr_array_new();
    grants_expire(&service);
    g_ptr_array_add(service.directories, g_steal_pointer(&state_dir));

    server = server_new(&service, loop);
    if (!server_listen(server, directory, error))
        return false;
    fd_steal(&directory); /* The lock lasts as long as the process. */
    listen_in_runtime_dir();
    return true;
}

/*
 * The name only tells whoever activated it that the sockets are ready. The interface stays off the bus, which
 * sandboxed applications may reach.
 */
static bool join_session(GError **error) {
    static GDBusConnection *bus;
    g_autofree char *address = places_session_bus();
    if (!address)
        return fail(error, "there is no session bus; leave out --session");
    bus = g_dbus_connection_new_for_address_sync(
        address, G_DBUS_CONNECTION_FLAGS_AUTHENTICATION_CLIENT | G_DBUS_CONNECTION_FLAGS_MESSAGE_BUS_CONNECTION, NULL,
        NULL, error);
    if (!bus)
        return false;
    g_dbus_connection_set_exit_on_close(bus, TRUE); /* by SIGTERM */
    if (server)
        server_hold(server);
    g_autoptr(GVariant) reply = g_dbus_connection_call_sync(
        bus, "org.freedesktop.DBus", "/org/freedesktop/DBus", "org.freedesktop.DBus", "RequestName",
        g_variant_new("(su)", BUS_MANAGER, 0), NULL, G_DBUS_CALL_FLAGS_NONE, -1, NULL, error);
    return reply != NULL;
}

static void prune(gpointer unused G_GNUC_UNUSED) {
    grants_prune(&service);
    scratch_prune(&service);
}

static gboolean on_terminate(gpointer loop) {
    g_main_loop_quit(loop);
    return G_SOURCE_CONTINUE;
}

int main(int argc, char **argv) {
    gboolean detach = FALSE, session = FALSE, version = FALSE;
    const GOptionEntry entries[] = {
        {"detach", 0, 0, G_OPTION_ARG_NONE, &detach, "Leave the session, and close standard error when ready", NULL},
        {"session", 0, 0, G_OPTION_ARG_NONE, &session, "Own a name on the session bus, and stay as long as it", NULL},
        {"version", 0, 0, G_OPTION_ARG_NONE, &version, "Print the version", NULL},
        {0},
    };
    setlocale(LC_CTYPE, "");
    g_autoptr(GError) error = NULL;
    g_autoptr(GOptionContext) options = g_option_context_new("- keeps askfirst's grants, requests and log");
    g_option_context_add_main_entries(options, entries, NULL);
    if (!g_option_context_parse(options, &argc, &argv, &error)) {
        fprintf(stderr, "askfirstd: %s\n", error->message);
        return 2;
    }
    if (version)
        return puts("askfirstd " VERSION) < 0;

    sigset_t none;
    sigemptyset(&none);
    sigprocmask(SIG_SETMASK, &none, NULL); /* A broker that starts it has blocked them. */
    signal(SIGCHLD, SIG_DFL);
    signal(SIGPIPE, SIG_IGN);
    umask(077);
    struct rlimit files;
    if (getrlimit(RLIMIT_NOFILE, &files) == 0)
        setrlimit(RLIMIT_NOFILE, &(struct rlimit){files.rlim_max, files.rlim_max});
    if (detach)
        setsid();

    g_autoptr(GMainLoop) loop = g_main_loop_new(NULL, FALSE);
    g_unix_signal_add(SIGTERM, on_terminate, loop);
    g_unix_signal_add(SIGINT, on_terminate, loop);
    if (!start(loop, &error) || (session && !join_session(&error))) {
        fprintf(stderr, "%s%s\n", detach ? "" : "askfirstd: ", error->message);
        return 1;
    }
    if (!server)
        return 0;
    if (detach && !freopen("/dev/null", "w", stderr))
        return 1;

    g_timeout_add_once(RECONNECT_GRACE_MS, prune, NULL);
    g_main_loop_run(loop);
    store_close(service.store);
    return 0;
}
