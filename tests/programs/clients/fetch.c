/* usage: fetch HOST. Prints http://HOST/page. It is built with musl, whose resolver checks who answered it. */
#include <netdb.h>
#include <stdio.h>
#include <sys/socket.h>
#include <unistd.h>

static int connect_to_any(const struct addrinfo *addresses) {
    for (const struct addrinfo *address = addresses; address; address = address->ai_next) {
        int fd = socket(address->ai_family, address->ai_socktype, address->ai_protocol);
        if (fd < 0)
            continue;
        if (connect(fd, address->ai_addr, address->ai_addrlen) == 0)
            return fd;

        perror("connect");
        close(fd);
    }
    return -1;
}

/* Returns an exit status. */
static int print_reply(int fd) {
    for (;;) {
        char data[4096];
        ssize_t size = read(fd, data, sizeof data);
        if (size < 0)
            return 1;
        if (size == 0)
            return 0;

        if (write(STDOUT_FILENO, data, size) != size)
            return 1;
    }
}

int main(int argc, char **argv) {
    if (argc != 2)
        return 2;

    struct addrinfo hints = {.ai_socktype = SOCK_STREAM};
    struct addrinfo *addresses;
    if (getaddrinfo(argv[1], "80", &hints, &addresses) != 0)
        return 2;

    int fd = connect_to_any(addresses);
    freeaddrinfo(addresses);
    if (fd < 0)
        return 1;

    if (dprintf(fd, "GET /page HTTP/1.0\r\n\r\n") < 0)
        return 1;
    return print_reply(fd);
}
