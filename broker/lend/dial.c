#include "broker/lend/dial.h"

#include <netinet/in.h>
#include <netinet/tcp.h>
#include <poll.h>
#include <string.h>

enum { MAX_ATTEMPTS = 16, HEAD_START_MS = 250 };

typedef struct {
    struct sockaddr_storage address;
    socklen_t length;
} Destination;

struct Dial {
    Destination destinations[MAX_ATTEMPTS];
    size_t count;

    struct pollfd attempts[MAX_ATTEMPTS]; /* one for each destination that has been tried; -1 once that has failed */
    size_t started;
    int connected;
    int last_error;
};

Dial *dial_new(void) {
    Dial *dial = g_new0(Dial, 1);
    dial->connected = -1;
    dial->last_error = -EHOSTUNREACH;
    return dial;
}

static void start_over(Dial *dial) {
    for (size_t i = 0; i < dial->started; i++)
        fd_clear(&dial->attempts[i].fd);
    dial->started = 0;
    fd_clear(&dial->connected);
}

void dial_free(Dial *dial) {
    start_over(dial);
    g_free(dial);
}

void dial_add(Dial *dial, const struct sockaddr *address, socklen_t length) {
    if (dial->count == MAX_ATTEMPTS)
        return;

    Destination *destination = &dial->destinations[dial->count++];
    destination->length = MIN(length, sizeof destination->address);
    memcpy(&destination->address, address, destination->length);
}

void dial_tune(int fd) {
    setsockopt(fd, IPPROTO_TCP, TCP_NODELAY, &(int){1}, sizeof(int));
    setsockopt(fd, SOL_SOCKET, SO_KEEPALIVE, &(int){1}, sizeof(int));
}

static void start_attempt(Dial *dial) {
    const Destination *destination = &dial->destinations[dial->started];
    const struct sockaddr *address = (const struct sockaddr *)&destination->address;
    int fd = socket(address->sa_family, SOCK_STREAM | SOCK_NONBLOCK | SOCK_CLOEXEC, 0);
    if (fd < 0 || (connect(fd, address, destination->length) < 0 && errno != EINPROGRESS)) {
        dial->last_error = -errno;
        fd_clear(&fd);
    }
    dial->attempts[dial->started++] = (struct pollfd){.fd = fd, .events = POLLOUT};
}

static void finish_attempt(Dial *dial, int *fd) {
    int error = EIO;
    getsockopt(*fd, SOL_SOCKET, SO_ERROR, &error, &(socklen_t){sizeof error});
    if (error == 0) {
        dial->connected = fd_steal(fd);
        return;
    }

    dial->last_error = -error;
    fd_clear(fd);
}

static bool is_under_way(const Dial *dial) {
    for (size_t i = 0; i < dial->started; i++)
        if (dial->attempts[i].fd >= 0)
            return true;
    return false;
}

static int await_attempts(Dial *dial, bool waits) {
    bool has_more = dial->started < dial->count;
    int patience = has_more ? HEAD_START_MS : -1;
    int ready = negative_errno(poll(dial->attempts, dial->started, waits ? patience : 0));
    if (ready < 0)
        return ready;
    if (ready == 0 && !waits)
        return -EINPROGRESS;

    for (size_t i = 0; i < dial->started && dial->connected < 0; i++)
        if (dial->attempts[i].revents)
            finish_attempt(dial, &dial->attempts[i].fd);

    if (dial->connected < 0 && has_more)
        start_attempt(dial);
    return 0;
}

int dial_advance(Dial *dial, bool waits) {
    while (dial->connected < 0) {
        int r = 0;
        if (is_under_way(dial))
            r = await_attempts(dial, waits);
        else if (dial->started < dial->count)
            start_attempt(dial);
        else
            r = dial->last_error;

        if (r < 0)
            return r;
    }
    return 0;
}

int dial_take(Dial *dial) {
    int r = dial_advance(dial, true);
    if (r == 0) {
        r = fd_steal(&dial->connected);
        dial_tune(r);
    }

    start_over(dial);
    return r;
}
