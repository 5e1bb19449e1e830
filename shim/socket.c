#include "shim/shim.h"

#include <fcntl.h>
#include <netinet/in.h>
#include <netinet/tcp.h>
#include <pthread.h>
#include <stdbool.h>
#include <sys/socket.h>
#include <sys/syscall.h>

/* Threads that wait on a socket are often ended by cancellation, so these remain cancellation points. */
static long cancellable_call(long number, int fd, const void *pointer, long value, unsigned long mark) {
    int type;
    pthread_setcanceltype(PTHREAD_CANCEL_ASYNCHRONOUS, &type);
    long result = shim_call(number, fd, (long)pointer, value, 0, 0, mark);
    pthread_setcanceltype(type, &type);
    return result;
}

/* A message with no address needs nothing from the broker, where the floor can refuse one that has. */
static unsigned long mark_for(const struct msghdr *message) {
    return message && !(message->msg_name && message->msg_namelen) ? ASKFIRST_MARK : 0;
}

/* Unconfined, only a call that can block is ever interrupted. */
#define UNLESS_STRAY(call, fd, flags)                                                                                  \
    ({                                                                                                                 \
        ssize_t result;                                                                                                \
        while ((result = (call)) < 0 && errno == EINTR &&                                                              \
               (((flags)&MSG_DONTWAIT) || (fcntl(fd, F_GETFL) & O_NONBLOCK)))                                          \
            continue;                                                                                                  \
        result;                                                                                                        \
    })

ssize_t sendto(int fd, const void *data, size_t size, int flags, __CONST_SOCKADDR_ARG address, socklen_t length) {
    /* Sending to the network does not wait for a reader. */
    const struct sockaddr *to = address.__sockaddr__;
    int waits = to && length >= sizeof *to && to->sa_family != AF_UNIX ? MSG_DONTWAIT : flags;
    return UNLESS_STRAY(NEXT(sendto)(fd, data, size, flags, address, length), fd, waits);
}

int sendmmsg(int fd, struct mmsghdr *messages, unsigned count, int flags) {
    return (int)UNLESS_STRAY(NEXT(sendmmsg)(fd, messages, count, flags), fd, flags);
}

ssize_t recvfrom(int fd, void *data, size_t size, int flags, __SOCKADDR_ARG address, socklen_t *length) {
    return UNLESS_STRAY(NEXT(recvfrom)(fd, data, size, flags, address, length), fd, flags);
}

ssize_t sendmsg(int fd, const struct msghdr *message, int flags) {
    return UNLESS_STRAY(shim_result(cancellable_call(SYS_sendmsg, fd, message, flags, mark_for(message))), fd, flags);
}

ssize_t recvmsg(int fd, struct msghdr *message, int flags) {
    return UNLESS_STRAY(shim_result(cancellable_call(SYS_recvmsg, fd, message, flags, mark_for(message))), fd, flags);
}

static bool is_under_way(int fd) {
    unsigned char state;
    return getsockopt(fd, IPPROTO_TCP, TCP_INFO, &state, &(socklen_t){sizeof state}) == 0 && state != TCP_CLOSE;
}

/* EINTR promises that the connection is under way, which is untrue if the broker never saw the call. */
int connect(int fd, __CONST_SOCKADDR_ARG address, socklen_t length) {
    long result;
    do
        result = cancellable_call(SYS_connect, fd, address.__sockaddr__, length, ASKFIRST_MAY_PAUSE);
    while (result == -EINTR && !is_under_way(fd));
    return (int)shim_result(result == -ECANCELED ? -EINTR : result);
}
