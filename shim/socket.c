/* Calls on sockets that the filter traps. They return EINTR only where they would unconfined. */
#include "shim/cancel.h"
#include "shim/shim.h"

#include <fcntl.h>
#include <netinet/in.h>
#include <netinet/tcp.h>
#include <sys/socket.h>

/* Unconfined, only a call that can block is ever interrupted. Any other was interrupted while it was trapped. */
static bool must_repeat(ssize_t result, int fd, int flags) {
    if (result >= 0 || errno != EINTR)
        return false;
    if (flags & MSG_DONTWAIT)
        return true;

    return fcntl(fd, F_GETFL) & O_NONBLOCK;
}

static bool is_network_address(const struct sockaddr *address, socklen_t length) {
    if (!address || length < sizeof *address)
        return false;
    return address->sa_family != AF_UNIX;
}

ssize_t sendto(int fd, const void *data, size_t size, int flags, __CONST_SOCKADDR_ARG address, socklen_t length) {
    /* Sending to the network does not wait for a reader. */
    int effective_flags = is_network_address(address.__sockaddr__, length) ? MSG_DONTWAIT : flags;

    for (;;) {
        ssize_t result = NEXT(sendto)(fd, data, size, flags, address, length);
        if (!must_repeat(result, fd, effective_flags))
            return result;
    }
}

int sendmmsg(int fd, struct mmsghdr *messages, unsigned count, int flags) {
    for (;;) {
        int result = NEXT(sendmmsg)(fd, messages, count, flags);
        if (!must_repeat(result, fd, flags))
            return result;
    }
}

ssize_t recvfrom(int fd, void *data, size_t size, int flags, __SOCKADDR_ARG address, socklen_t *length) {
    for (;;) {
        ssize_t result = NEXT(recvfrom)(fd, data, size, flags, address, length);
        if (!must_repeat(result, fd, flags))
            return result;
    }
}

/* A message with no address needs nothing from the broker, where the floor can refuse one that has. */
static unsigned long mark_for(const struct msghdr *message) {
    if (!message)
        return 0;
    if (message->msg_name && message->msg_namelen > 0)
        return 0;
    return ASKFIRST_MARK;
}

/* `number` is that of sendmsg or recvmsg. */
static ssize_t transfer_message(long number, int fd, const struct msghdr *message, int flags) {
    for (;;) {
        SystemCall call = {.number = number, .args = {fd, (long)message, flags}, .mark = mark_for(message)};
        ssize_t result = libc_result(cancellable_call(&call));
        if (!must_repeat(result, fd, flags))
            return result;
    }
}

ssize_t sendmsg(int fd, const struct msghdr *message, int flags) {
    return transfer_message(SYS_sendmsg, fd, message, flags);
}

ssize_t recvmsg(int fd, struct msghdr *message, int flags) {
    return transfer_message(SYS_recvmsg, fd, message, flags);
}

static bool connection_is_under_way(int fd) {
    unsigned char state; /* the first member of struct tcp_info */
    socklen_t size = sizeof state;
    if (getsockopt(fd, IPPROTO_TCP, TCP_INFO, &state, &size) < 0)
        return false;

    return state != TCP_CLOSE;
}

/* EINTR promises that the connection is under way, which is untrue if the broker never saw the call. */
int connect(int fd, __CONST_SOCKADDR_ARG address, socklen_t length) {
    for (;;) {
        SystemCall call = {
            .number = SYS_connect,
            .args = {fd, (long)address.__sockaddr__, length},
            .mark = ASKFIRST_MAY_PAUSE,
        };
        long result = cancellable_call(&call);
        if (result == -ECANCELED)
            return (int)libc_result(-EINTR);
        if (result != -EINTR || connection_is_under_way(fd))
            return (int)libc_result(result);
    }
}
