#include "shim/shim.h"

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
    long result = shim_call(number, fd, (long)pointer, value, 0, mark);
    pthread_setcanceltype(type, &type);
    return result;
}

/* A message with no address needs nothing from the broker, where the floor can refuse one that has. */
static unsigned long mark_for(const struct msghdr *message) {
    return message && !(message->msg_name && message->msg_namelen) ? ASKFIRST_MARK : 0;
}

ssize_t sendmsg(int fd, const struct msghdr *message, int flags) {
    return shim_result(cancellable_call(SYS_sendmsg, fd, message, flags, mark_for(message)));
}

ssize_t recvmsg(int fd, struct msghdr *message, int flags) {
    return shim_result(cancellable_call(SYS_recvmsg, fd, message, flags, mark_for(message)));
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
