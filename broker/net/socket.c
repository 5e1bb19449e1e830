/* connect, bind and listen, which the broker performs on its duplicate of the caller's socket. */
#include "broker/fs/entry.h"
#include "broker/judge/access.h"
#include "broker/kernel/floor.h"
#include "broker/net/owned.h"
#include "broker/net/route.h"
#include "broker/trap/handlers.h"

#include <fcntl.h>
#include <pthread.h>
#include <string.h>

typedef struct {
    int fd;
    const Endpoint *endpoint;
    int directory; /* where a unix bind may make its file */
    int result;
} Attempt;

static long try_connect(void *data) {
    const Attempt *attempt = data;
    return negative_errno(connect(attempt->fd, &attempt->endpoint->any, attempt->endpoint->length));
}

long handle_connect(Call *call) {
    g_auto(Socket) socket = SOCKET_INIT;
    g_auto(Route) route = ROUTE_INIT;
    Endpoint asked;
    long r = socket_take(call, (int)call->args[0], &socket)
                 ?: endpoint_read(call, call->args[1], (int)call->args[2], &asked);
    r = r ?: route_find(call, &socket, &asked, ROUTE_CONNECT, &route);
    if (r != 0)
        return r;
    for (size_t i = 0; i < route.count; i++) {
        r = socket_perform(call, &socket, try_connect, &(Attempt){.fd = socket.fd, .endpoint = &route.endpoints[i]});
        if (r != -ECONNREFUSED && r != -ENETUNREACH && r != -EHOSTUNREACH && r != -EADDRNOTAVAIL && r != -ETIMEDOUT)
            break;
    }
    return r;
}

static void *bind_fenced(void *data) {
    Attempt *attempt = data;
    attempt->result = floor_fence_thread(attempt->directory)
                          ?: negative_errno(bind(attempt->fd, &attempt->endpoint->any, attempt->endpoint->length));
    return NULL;
}

static bool leads_to(const char *path, int directory) {
    g_autofree char *parent = g_path_get_dirname(path);
    struct stat spelled, pinned;
    return stat(parent, &spelled) == 0 && fstat(directory, &pinned) == 0 && spelled.st_dev == pinned.st_dev &&
           spelled.st_ino == pinned.st_ino;
}

/*
 * getsockname() shows the path as it was spelled, so the kernel has to look it up again. That happens in a thread that
 * Landlock keeps to the directory that was judged. The thread shares this worker's working directory and umask.
 */
static long bind_to_file(Call *call, const Socket *socket, Endpoint *endpoint) {
    char *path = endpoint->bytes + offsetof(struct sockaddr_un, sun_path);
    g_auto(Target) entry = TARGET_INIT;
    AUTO_FD int cwd = call_take_fd(call, AT_FDCWD);
    SCOPED_WRITE_LOCK(&call->broker->paths);
    int r = resolve_entry(call, AT_FDCWD, path, &entry) ?: entry_may_create(call, &entry, S_IFSOCK) ?: call_adopt_umask(call);
    if (r != 0)
        return r == -EEXIST ? -EADDRINUSE : r;
    if (fchdir(cwd) < 0 || !leads_to(path, entry.directory)) { /* The path passes through /proc/self. */
        if (fchdir(entry.directory) < 0)
            return -errno;
        memset(path, 0, sizeof endpoint->local.sun_path);
        memcpy(path, entry.name, strlen(entry.name));
    }

    pthread_t thread;
    Attempt attempt = {socket->fd, endpoint, entry.directory, -ENOMEM};
    if (pthread_create(&thread, NULL, bind_fenced, &attempt) == 0)
        pthread_join(thread, NULL);
    if (attempt.result == 0) {
        owned_add_file(call->broker->owned, entry.directory, entry.name);
        entry_created(call, &entry, 0);
    }
    return chdir("/") < 0 ? -errno : attempt.result;
}

static int may_listen(Call *call, const Address *address, guint16 port) {
    g_autofree char *target = g_strdup_printf("%u", port);
    bool is_private = address_is_loopback(address) && !address_is_wildcard(address);
    return is_private ? 0 : access_named(call, KIND_LISTEN, target, target);
}

/* A UDP socket listens as soon as it is bound. With port 0 it is a client's. */
static int may_bind(Call *call, const Socket *socket, const Endpoint *asked, guint16 *port) {
    if (!socket_is_internet(socket)) {
        /* The user's own programs try these names first, and would take the run for their display or bus. */
        g_autofree char *name = socket->domain == AF_UNIX ? route_abstract_name(asked) : NULL;
        bool is_trusted = name && (g_str_has_prefix(name, "@/tmp/.") || g_str_has_prefix(name, "@/tmp/dbus-"));
        return is_trusted ? access_named(call, KIND_SOCKET, name, name) : 0;
    }
    Endpoint meant = *asked;
    if (meant.any.sa_family == AF_UNSPEC)
        meant.any.sa_family = socket->domain;
    Address address;
    int r = endpoint_split(&meant, &address, port);
    return r ?: socket->type == SOCK_DGRAM && *port ? may_listen(call, &address, *port) : 0;
}

long handle_bind(Call *call) {
    g_auto(Socket) socket = SOCKET_INIT;
    Endpoint asked;
    int r = socket_take(call, (int)call->args[0], &socket)
                ?: endpoint_read(call, call->args[1], (int)call->args[2], &asked);
    if (r != 0)
        return r;
    if (socket.domain == AF_UNIX && asked.local.sun_path[0])
        return asked.any.sa_family == AF_UNIX && asked.length <= sizeof asked.local
                   ? bind_to_file(call, &socket, &asked)
                   : -EINVAL;

    guint16 port = 0;
    r = may_bind(call, &socket, &asked, &port) ?: negative_errno(bind(socket.fd, &asked.any, asked.length));
    if (r == 0 && socket.domain != AF_NETLINK)
        owned_add(call->broker->owned, &socket, port == 0);
    return r;
}

static int may_listen_as_bound(Call *call, const Socket *socket) {
    Endpoint own = socket_own_endpoint(socket);
    Address address;
    guint16 port;
    int r = endpoint_split(&own, &address, &port);
    if (r == 0 && port == 0)
        owned_add(call->broker->owned, socket, true);
    return r ?: may_listen(call, &address, owned_has_any_port(call->broker->owned, socket) ? 0 : port);
}

long handle_listen(Call *call) {
    g_auto(Socket) socket = SOCKET_INIT;
    int r = socket_take(call, (int)call->args[0], &socket);
    if (r != 0 || socket.domain == AF_UNIX || socket.type == SOCK_DGRAM || socket.domain == AF_NETLINK)
        return r ?: negative_errno(listen(socket.fd, (int)call->args[1]));

    r = may_listen_as_bound(call, &socket) ?: negative_errno(listen(socket.fd, (int)call->args[1]));
    /* Another thread may have bound or disconnected the socket in between. */
    if (r == 0 && (r = may_listen_as_bound(call, &socket)) < 0)
        shutdown(socket.fd, SHUT_RDWR);
    return r;
}
