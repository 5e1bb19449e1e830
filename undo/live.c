#include "undo/live.h"

#include "base/path.h"
#include "base/places.h"
#include "policy/config/identity.h"
#include "protocol/protocol.h"
#include "undo/state.h"

#include <fcntl.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/stat.h>

enum { BACKLOG = 16, PROJECT_DIGITS = 16, PATIENCE_SECONDS = 20, STALE_SECONDS = 60 };

static char *folder_path(void) {
    g_autofree char *state = places_state_dir();
    return g_build_filename(state, "live", NULL);
}

static int open_folder(void) {
    g_autofree char *path = folder_path();
    return open(path, O_PATH | O_DIRECTORY | O_CLOEXEC);
}

/*
 * A socket's name is its run's ID and these two marks, so that a project's runs are found without asking any of them.
 * The first outlasts a new clone in the project's place, and the second a rename of the project.
 */
static char *path_mark(const char *project) {
    g_autofree char *digest = g_compute_checksum_for_string(G_CHECKSUM_SHA256, project ? project : "", -1);
    return g_strdup_printf("-%.*s", PROJECT_DIGITS, digest);
}

/* NULL if there is no such folder. */
static char *identity_mark(const char *project) {
    g_auto(State) folder = project ? state_read(AT_FDCWD, project, NULL) : (State){0};
    return state_exists(&folder) ? g_strdup_printf("-%016" G_GINT64_MODIFIER "x", folder.identity) : NULL;
}

static char *socket_name(const char *id, const char *project) {
    g_autofree char *path = path_mark(project);
    g_autofree char *identity = identity_mark(project);
    return g_strconcat(id, path, identity, NULL);
}

static GStrv list_sockets(void) {
    g_autoptr(GStrvBuilder) names = g_strv_builder_new();
    g_autofree char *path = folder_path();
    g_autoptr(GDir) entries = g_dir_open(path, 0, NULL);
    if (!entries)
        return g_strv_builder_end(names);

    for (const char *name = g_dir_read_name(entries); name; name = g_dir_read_name(entries))
        g_strv_builder_add(names, name);
    return g_strv_builder_end(names);
}

/* The name of a run's socket, or NULL. */
static char *find_socket(const char *id) {
    g_auto(GStrv) sockets = list_sockets();
    g_autofree char *prefix = g_strconcat(id, "-", NULL);
    for (char **name = sockets; *name; name++)
        if (g_str_has_prefix(*name, prefix))
            return g_strdup(*name);
    return NULL;
}

int live_listen(const char *id, const char *project) {
    g_autofree char *path = folder_path();
    mkdir(path, S_IRWXU);
    AUTO_FD int folder = open_folder();
    if (folder < 0)
        return negative_errno(-1);

    AUTO_FD int listener = socket(AF_UNIX, SOCK_SEQPACKET | SOCK_NONBLOCK | SOCK_CLOEXEC, 0);
    if (listener < 0)
        return negative_errno(-1);

    g_autofree char *name = socket_name(id, project);
    struct sockaddr_un address = protocol_socket_address(folder, name);
    if (bind(listener, (struct sockaddr *)&address, sizeof address) < 0 || listen(listener, BACKLOG) < 0)
        return negative_errno(-1);

    return fd_steal(&listener);
}

void live_stop_listening(const char *id) {
    AUTO_FD int folder = open_folder();
    g_autofree char *name = find_socket(id);
    if (name)
        unlinkat(folder, name, 0);
}

bool live_receive(int connection, LiveRequest *request) {
    if (TEMP_FAILURE_RETRY(recv(connection, request, sizeof *request, 0)) != sizeof *request)
        return false;

    request->label[MAX_LABEL_BYTES] = '\0';
    return true;
}

bool live_reply(int connection, int reply) {
    return send(connection, &reply, sizeof reply, MSG_NOSIGNAL) == sizeof reply;
}

/* The command's end */

/* Returns the connection, or a negative errno. */
static int connect_to(const char *name) {
    AUTO_FD int folder = open_folder();
    AUTO_FD int connection = socket(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0);
    if (folder < 0 || connection < 0)
        return negative_errno(-1);

    const struct timeval patience = {.tv_sec = PATIENCE_SECONDS};
    setsockopt(connection, SOL_SOCKET, SO_RCVTIMEO, &patience, sizeof patience);
    setsockopt(connection, SOL_SOCKET, SO_SNDTIMEO, &patience, sizeof patience);

    struct sockaddr_un address = protocol_socket_address(folder, name);
    if (connect(connection, (struct sockaddr *)&address, sizeof address) < 0)
        return negative_errno(-1);

    return fd_steal(&connection);
}

static bool is_abandoned(const char *name) {
    AUTO_FD int connection = connect_to(name);
    return connection == -ECONNREFUSED || connection == -ENOENT;
}

static GStrv runs_of_project(char **sockets, const char *project) {
    g_autoptr(GStrvBuilder) ids = g_strv_builder_new();
    g_autofree char *path = path_mark(project);
    g_autofree char *identity = identity_mark(project);
    for (char **name = sockets; *name; name++) {
        bool is_projects = strstr(*name, path) || (identity && g_str_has_suffix(*name, identity));
        if (!is_projects || is_abandoned(*name))
            continue;

        g_autofree char *id = g_strndup(*name, strcspn(*name, "-"));
        g_strv_builder_add(ids, id);
    }
    return g_strv_builder_end(ids);
}

GStrv live_runs_here(const char *here) {
    g_auto(GStrv) sockets = list_sockets();
    g_autofree char *project = project_find(here, places_home());
    if (!project)
        return runs_of_project(sockets, NULL);

    g_autofree char *folder = g_strdup(here);
    while (true) {
        g_auto(GStrv) ids = runs_of_project(sockets, folder);
        if (ids[0] || !path_go_up(folder) || !folder[0])
            return g_steal_pointer(&ids);
    }
}

static int connect_to_run(const char *id) {
    g_autofree char *name = find_socket(id);
    return name ? connect_to(name) : -ENOENT;
}

static bool fail_unreachable(const char *id, int cause, GError **error) {
    if (cause == -EAGAIN)
        return fail(error, "run %s does not answer; if it is suspended, continue it first", id);

    return fail(error, "run %s cannot be reached: it has ended, or began on a full disk or under an older askfirst",
                id);
}

/* Returns the connection, or a negative errno. */
static int ask(const char *id, const LiveRequest *request, int *reply) {
    AUTO_FD int connection = connect_to_run(id);
    if (connection < 0)
        return connection;
    if (send(connection, request, sizeof *request, MSG_NOSIGNAL) < 0)
        return negative_errno(-1);

    ssize_t size = TEMP_FAILURE_RETRY(recv(connection, reply, sizeof *reply, 0));
    if (size < 0)
        return negative_errno(size);
    return size == sizeof *reply ? fd_steal(&connection) : -ECONNRESET;
}

bool live_check_label(const char *label, GError **error) {
    if (label && strlen(label) > MAX_LABEL_BYTES)
        return fail(error, "a label may have %d bytes at most", MAX_LABEL_BYTES);
    return true;
}

bool live_fail_checkpoint(int cause, GError **error) {
    if (cause == -EOVERFLOW)
        return fail(error, "this run has as many checkpoints as it can have; start a new one");
    if (cause == -ENOSPC || cause == -EDQUOT)
        return fail(error, "the disk has no room for a checkpoint; askfirst store --empty frees what undo keeps");

    return fail(error, "cannot make a checkpoint: %s", g_strerror(-cause));
}

bool live_checkpoint(const char *id, const char *label, guint32 *number, GError **error) {
    LiveRequest request = {.verb = LIVE_CHECKPOINT};
    if (label)
        g_strlcpy(request.label, label, sizeof request.label);

    int reply = 0;
    AUTO_FD int connection = ask(id, &request, &reply);
    if (connection < 0)
        return fail_unreachable(id, connection, error);
    if (reply < 0)
        return live_fail_checkpoint(reply, error);

    *number = reply;
    return true;
}

int live_hold(const char *id, GError **error) {
    int reply = 0;
    int connection = ask(id, &(LiveRequest){.verb = LIVE_HOLD}, &reply);
    if (connection < 0) {
        fail_unreachable(id, connection, error);
        return -1;
    }
    return connection;
}

/* A new socket refuses connections too, until its broker listens. */
void live_sweep(void) {
    AUTO_FD int folder = open_folder();
    g_auto(GStrv) sockets = list_sockets();
    for (char **name = sockets; *name; name++) {
        struct stat st;
        if (fstatat(folder, *name, &st, 0) < 0 || st.st_mtime + STALE_SECONDS > time(NULL))
            continue;
        if (is_abandoned(*name))
            unlinkat(folder, *name, 0);
    }
}
