/* askfirstd: becomes the user's one daemon, or leaves that to the one that already is. */
#include "base/places.h"
#include "config.h"
#include "daemon/server.h"
#include "protocol/protocol.h"

#include <fcntl.h>
#include <glib-unix.h>
#include <locale.h>
#include <stdio.h>
#include <sys/file.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <syslog.h>

typedef struct {
    gboolean detach;
    gboolean session;
    gboolean version;
} Options;

/* What lasts as long as the process. `service` and `server` stay NULL where another daemon is up. */
typedef struct {
    GMainLoop *loop;
    Service *service;
    Server *server;
    GDBusConnection *session_bus;
} Daemon;

static bool open_private_directory(const char *path, int *directory, GError **error) {
    if (g_mkdir_with_parents(path, 0700) < 0)
        return fail_errno(error, "cannot create %s", path);

    AUTO_FD int fd = open(path, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    struct stat st;
    if (fd < 0 || fstat(fd, &st) < 0)
        return fail_errno(error, "cannot create %s", path);
    if (st.st_uid != getuid())
        return fail(error, "%s belongs to another user; check HOME and XDG_STATE_HOME", path);

    bool is_open_to_others = st.st_mode & 077;
    if (is_open_to_others && fchmod(fd, 0700) < 0)
        return fail_errno(error, "cannot make %s private", path);

    *directory = fd_steal(&fd);
    return true;
}

/*
 * The state directory's socket serves every session, so the daemon can do without this one. It is where the XDG
 * specification has people look.
 */
static bool listen_in_runtime_dir(Daemon *daemon) {
    g_autofree char *path = places_runtime_dir();
    if (!path)
        return false;

    AUTO_FD int directory = -1;
    if (!open_private_directory(path, &directory, NULL))
        return false;
    if (flock(directory, LOCK_EX | LOCK_NB) < 0)
        return false;
    if (!server_listen(daemon->server, directory, NULL))
        return false;

    g_ptr_array_add(daemon->service->directories, g_steal_pointer(&path));
    fd_steal(&directory); /* The lock lasts as long as the process. */
    return true;
}

/* A disk with no inode left takes no socket, and the user's own session can do with the other one. */
static bool listen_everywhere(Daemon *daemon, int state_dir, GError **error) {
    g_autoptr(GError) failure = NULL;
    bool serves_all = server_listen(daemon->server, state_dir, &failure);
    bool serves_session = listen_in_runtime_dir(daemon);
    if (serves_all)
        return true;

    if (!serves_session) {
        g_propagate_error(error, g_steal_pointer(&failure));
        return false;
    }

    syslog(LOG_WARNING, "only the runtime directory has a socket: %s", failure->message);
    return true;
}

/* Whoever holds the lock on the state directory is the daemon. Finding another one there is no failure. */
static bool start_serving(Daemon *daemon, GError **error) {
    g_autofree char *state_dir = places_state_dir();
    AUTO_FD int directory = -1;
    if (!open_private_directory(state_dir, &directory, error))
        return false;

    /* Starters take turns, so the one that finds the directory locked also finds the socket ready. */
    AUTO_FD int turn = openat(directory, "start.lock", O_RDWR | O_CREAT | O_CLOEXEC, 0600);
    if (turn < 0 || flock(turn, LOCK_EX) < 0)
        return fail_errno(error, "cannot lock %s", state_dir);

    if (flock(directory, LOCK_EX | LOCK_NB) < 0) {
        if (errno == EWOULDBLOCK)
            return true;
        return fail_errno(error, "cannot lock %s", state_dir);
    }

    daemon->service = service_open(state_dir, error);
    if (!daemon->service)
        return false;

    daemon->server = server_new(daemon->service, daemon->loop);
    if (!listen_everywhere(daemon, directory, error))
        return false;

    fd_steal(&directory); /* The lock lasts as long as the process. */
    return true;
}

/*
 * The name only tells whoever activated it that the sockets are ready. The interface stays off the bus, which
 * sandboxed applications may reach.
 */
static bool join_session(Daemon *daemon, GError **error) {
    g_autofree char *address = places_session_bus();
    if (!address)
        return fail(error, "there is no session bus; leave out --session");

    GDBusConnectionFlags flags =
        G_DBUS_CONNECTION_FLAGS_AUTHENTICATION_CLIENT | G_DBUS_CONNECTION_FLAGS_MESSAGE_BUS_CONNECTION;
    daemon->session_bus = g_dbus_connection_new_for_address_sync(address, flags, NULL, NULL, error);
    if (!daemon->session_bus)
        return false;

    /* The daemon stays for as long as the bus does. GDBus raises SIGTERM when that goes. */
    g_dbus_connection_set_exit_on_close(daemon->session_bus, TRUE);
    if (daemon->server)
        server_hold(daemon->server);

    g_autoptr(GVariant) reply = g_dbus_connection_call_sync(
        daemon->session_bus, "org.freedesktop.DBus", "/org/freedesktop/DBus", "org.freedesktop.DBus", "RequestName",
        g_variant_new("(su)", BUS_MANAGER, 0), NULL, G_DBUS_CALL_FLAGS_NONE, -1, NULL, error);
    return reply != NULL;
}

static gboolean on_terminate(gpointer loop) {
    g_main_loop_quit(loop);
    return G_SOURCE_CONTINUE;
}

static bool start(Daemon *daemon, const Options *options, GError **error) {
    daemon->loop = g_main_loop_new(NULL, FALSE);
    g_unix_signal_add(SIGTERM, on_terminate, daemon->loop);
    g_unix_signal_add(SIGINT, on_terminate, daemon->loop);

    if (!start_serving(daemon, error))
        return false;
    if (options->session)
        return join_session(daemon, error);
    return true;
}

/* The daemon inherits the state of whichever command started it. A broker, for one, has blocked its signals. */
static void reset_process_state(void) {
    sigset_t none;
    sigemptyset(&none);
    sigprocmask(SIG_SETMASK, &none, NULL);
    signal(SIGCHLD, SIG_DFL);
    signal(SIGPIPE, SIG_IGN);

    umask(077);

    struct rlimit files;
    if (getrlimit(RLIMIT_NOFILE, &files) == 0) {
        files.rlim_cur = files.rlim_max;
        setrlimit(RLIMIT_NOFILE, &files);
    }
}

static bool parse_options(int argc, char **argv, Options *options, GError **error) {
    const GOptionEntry entries[] = {
        {"detach", 0, 0, G_OPTION_ARG_NONE, &options->detach, "Leave the session, and close standard error when ready",
         NULL},
        {"session", 0, 0, G_OPTION_ARG_NONE, &options->session, "Own a name on the session bus, and stay as long as it",
         NULL},
        {"version", 0, 0, G_OPTION_ARG_NONE, &options->version, "Print the version", NULL},
        {0},
    };
    g_autoptr(GOptionContext) context = g_option_context_new("- keeps askfirst's grants, requests and log");
    g_option_context_add_main_entries(context, entries, NULL);
    return g_option_context_parse(context, &argc, &argv, error);
}

int main(int argc, char **argv) {
    setlocale(LC_CTYPE, "");

    Options options = {0};
    g_autoptr(GError) error = NULL;
    if (!parse_options(argc, argv, &options, &error)) {
        fprintf(stderr, "askfirstd: %s\n", error->message);
        return 2;
    }
    if (options.version)
        return puts("askfirstd " VERSION) < 0 ? EXIT_FAILURE : EXIT_SUCCESS;

    reset_process_state();
    if (options.detach)
        setsid();

    /* With --detach, the command that has started the daemon reads this message and puts its own name before it. */
    static Daemon daemon;
    if (!start(&daemon, &options, &error)) {
        fprintf(stderr, "%s%s\n", options.detach ? "" : "askfirstd: ", error->message);
        return EXIT_FAILURE;
    }
    if (!daemon.server)
        return EXIT_SUCCESS;
    if (options.detach && !freopen("/dev/null", "w", stderr))
        return EXIT_FAILURE;

    g_main_loop_run(daemon.loop);
    service_close(daemon.service);
    return EXIT_SUCCESS;
}
