/* bind and listen. */
#include "broker/call/resolve.h"
#include "broker/fs/entry.h"
#include "broker/net/udp_ports.h"

#include <pthread.h>
#include <string.h>

/* Unix sockets with a file */

typedef struct {
    int fd;
    const Endpoint *endpoint;
    int directory; /* the only place where it may make its file */
    int result;
} FencedBind;

static void *bind_behind_fence(void *data) {
    FencedBind *attempt = data;
    attempt->result = floor_fence_thread(attempt->directory);
    if (attempt->result == 0)
        attempt->result = negative_errno(bind(attempt->fd, &attempt->endpoint->any, attempt->endpoint->length));
    return NULL;
}

/* The thread shares this worker's working directory and umask. */
static int bind_in_thread(const Socket *socket, const Endpoint *endpoint, int directory) {
    FencedBind attempt = {socket->fd, endpoint, directory, 0};
    pthread_t thread;
    if (pthread_create(&thread, NULL, bind_behind_fence, &attempt) != 0)
        return -ENOMEM;

    pthread_join(thread, NULL);
    return attempt.result;
}

static bool leads_into(const char *path, int directory) {
    g_autofree char *parent = g_path_get_dirname(path);
    struct stat spelled;
    struct stat pinned;
    if (stat(parent, &spelled) < 0 || fstat(directory, &pinned) < 0)
        return false;
    return spelled.st_dev == pinned.st_dev && spelled.st_ino == pinned.st_ino;
}

/* Goes to where the endpoint's path leads to the entry. One that passes through /proc/self is cut to its last name. */
static int enter_start_of_path(Call *call, const Judged *entry, Endpoint *endpoint) {
    char *path = endpoint->bytes + ENDPOINT_PATH_OFFSET;
    AUTO_FD int cwd = call_take_fd(call, AT_FDCWD);
    if (cwd >= 0 && fchdir(cwd) == 0 && leads_into(path, entry->directory))
        return 0;

    memset(path, 0, sizeof endpoint->local.sun_path);
    memcpy(path, entry->name, strlen(entry->name));
    return negative_errno(fchdir(entry->directory));
}

/*
 * getsockname() shows the path as it was spelled, so the kernel has to look it up again, and might come out elsewhere.
 * Landlock keeps that lookup to the directory that was judged, and claims keep the run from changing the way there.
 */
static Result bind_to_file(const Network *network, Call *call, const Socket *socket, Endpoint *endpoint) {
    if (endpoint->any.sa_family != AF_UNIX || endpoint->length > sizeof endpoint->local)
        return result_of(-EINVAL);

    const char *path = endpoint->bytes + ENDPOINT_PATH_OFFSET;
    g_auto(Target) target = TARGET_INIT;
    int r = resolve_entry(call, AT_FDCWD, path, &target);
    if (r < 0)
        return result_of(r);
    if (!target.missing)
        return result_of(-EADDRINUSE);

    /* The entry's own claim covers the directories above it, but not a symlink or a detour on the way. */
    bool is_roundabout = target.spelled || strstr(path, "..");
    if (is_roundabout && !claims_take(network->access->claims, call, "/", CLAIM_EXCLUSIVE))
        return result_refused();

    Judged entry;
    g_auto(Edit) edit = edit_begin(network->files->recorder);
    Result prepared = entry_prepare(network->files, call, &target, S_IFSOCK, &entry, &edit);
    if (!result_succeeded(prepared))
        return prepared;

    r = call_adopt_umask(call);
    if (r == 0)
        r = enter_start_of_path(call, &entry, endpoint);
    if (r == 0)
        r = bind_in_thread(socket, endpoint, entry.directory);
    if (r == 0) {
        own_files_add(network->own_files, entry.directory, entry.name);
        entry_note_made(network->files, &entry);
    }

    /* A worker must not keep a directory of the run busy. */
    if (fchdir(call->listener->root) < 0)
        return result_of(-errno);
    return result_of(r);
}

/* All other sockets */

static int bind_as_asked(const Socket *socket, const Endpoint *asked) {
    return negative_errno(bind(socket->fd, &asked->any, asked->length));
}

/* The name may also be left to the kernel. */
static Result bind_to_abstract_name(const Network *network, Call *call, const Socket *socket, const Endpoint *asked) {
    g_autofree char *name = endpoint_abstract_name(asked);
    Inquiry inquiry = {.capability = {ACTION_BIND_ABSTRACT, name}};
    if (name && !access_inquire(network->access, call, &inquiry))
        return result_refused();

    int r = bind_as_asked(socket, asked);
    if (r == 0)
        own_sockets_add(network->own_sockets, socket);
    return result_of(r);
}

static int bind_and_note(const Network *network, const Socket *socket, const Endpoint *asked, guint16 port) {
    if (port != 0)
        own_sockets_begin_choosing_port(network->own_sockets, socket);

    int r = bind_as_asked(socket, asked);
    if (r == 0)
        own_sockets_add(network->own_sockets, socket);
    else if (port != 0)
        own_sockets_fail_choosing_port(network->own_sockets, socket);
    return r;
}

static int read_own_address(const Socket *socket, Listening *listening) {
    Endpoint own = socket_own_endpoint(socket->fd);
    return endpoint_split(&own, &listening->address, &listening->port);
}

static bool is_bound(const Socket *socket) {
    Listening own;
    return read_own_address(socket, &own) == 0 && own.port != 0;
}

/* A UDP socket listens as soon as it is bound. */
static Result bind_udp_socket(const Network *network, Call *call, const Socket *socket, const Endpoint *asked,
                              Listening *listening) {
    bool is_wildcard = address_is_wildcard(&listening->address);

    /* A bind that is bound to fail must neither ask, nor change who can reach the socket. */
    if (is_wildcard && is_bound(socket))
        return result_of(-EINVAL);

    /* This is how a client picks the address that it sends from. */
    if (!is_wildcard && listening->port == 0)
        return result_of(bind_and_note(network, socket, asked, 0));

    listening->may_be_client = listening->port == 0 || !udp_ports_is_server(socket);
    Result prepared = listening_prepare(network, call, socket, listening);
    if (!result_succeeded(prepared))
        return prepared;

    int r = bind_and_note(network, socket, asked, listening->port);
    if (r == 0 && listening->is_local && listening->may_be_client && listening->port != 0)
        udp_ports_watch(network, call, socket, listening);
    return result_of(r);
}

static Result bind_to_port(const Network *network, Call *call, const Socket *socket, const Endpoint *asked) {
    Endpoint meant = *asked;
    if (meant.any.sa_family == AF_UNSPEC)
        meant.any.sa_family = socket->domain;

    Listening listening = {0};
    int r = endpoint_split(&meant, &listening.address, &listening.port);
    if (r < 0)
        return result_of(r);

    if (socket->type == SOCK_DGRAM)
        return bind_udp_socket(network, call, socket, asked, &listening);
    return result_of(bind_and_note(network, socket, asked, listening.port));
}

Result handle_bind(const Network *network, Call *call) {
    g_auto(Socket) socket = SOCKET_INIT;
    int r = socket_take(call, (int)call->args[0], &socket);
    if (r < 0)
        return result_of(r);

    Endpoint asked;
    r = endpoint_read(call, call->args[1], (int)call->args[2], &asked);
    if (r < 0)
        return result_of(r);

    if (socket_is_internet(&socket))
        return bind_to_port(network, call, &socket, &asked);
    if (socket.domain != AF_UNIX)
        return result_of(bind_as_asked(&socket, &asked));
    if (asked.local.sun_path[0])
        return bind_to_file(network, call, &socket, &asked);
    return bind_to_abstract_name(network, call, &socket, &asked);
}

static int describe_as_bound(const Network *network, const Socket *socket, Listening *listening) {
    int r = read_own_address(socket, listening);
    if (r < 0)
        return r;

    /* Listening binds a socket that is not bound yet. */
    if (listening->port == 0)
        own_sockets_add(network->own_sockets, socket);

    if (own_sockets_has_any_port(network->own_sockets, socket))
        listening->port = 0;
    return 0;
}

static Result judge_again(const Network *network, Call *call, const Socket *socket, Listening *listening) {
    int r = describe_as_bound(network, socket, listening);
    if (r < 0)
        return result_of(r);
    return listening_judge(network, call, socket, listening);
}

Result handle_listen(const Network *network, Call *call) {
    g_auto(Socket) socket = SOCKET_INIT;
    int r = socket_take(call, (int)call->args[0], &socket);
    if (r < 0)
        return result_of(r);

    /* A unix socket was judged when it was bound, and the other two cannot listen. */
    int backlog = (int)call->args[1];
    if (socket.domain == AF_UNIX || socket.domain == AF_NETLINK || socket.type == SOCK_DGRAM)
        return result_of_libc(listen(socket.fd, backlog));

    Listening listening = {0};
    r = describe_as_bound(network, &socket, &listening);
    if (r < 0)
        return result_of(r);

    Result judged = listening_prepare(network, call, &socket, &listening);
    if (!result_succeeded(judged))
        return judged;
    if (listen(socket.fd, backlog) < 0)
        return result_of(-errno);

    /* Another thread may have bound or disconnected the socket in between. */
    judged = judge_again(network, call, &socket, &listening);
    if (!result_succeeded(judged))
        shutdown(socket.fd, SHUT_RDWR);
    return judged;
}
