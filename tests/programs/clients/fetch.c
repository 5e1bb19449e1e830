/* usage: fetch HOST. Prints http://HOST/page. It is built with musl, whose resolver checks who answered it. */
#include <netdb.h>
#include <stdio.h>
#include <sys/socket.h>
#include <unistd.h>

static int connect_to(const struct addrinfo *address) {
    for (; address; address = address->ai_next) {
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

int main(int argc, char **argv) {
    struct addrinfo *addresses;
    if (argc != 2 || getaddrinfo(argv[1], "80", &(struct addrinfo){.ai_socktype = SOCK_STREAM}, &addresses) != 0)
        return 2;
    int fd = connect_to(addresses);
    freeaddrinfo(addresses);
    if (fd < 0 || dprintf(fd, "GET /page HTTP/1.0\r\n\r\n") < 0)
        return 1;

    char data[4096];
    ssize_t size;
    while ((size = read(fd, data, sizeof data)) > 0)
        if (write(STDOUT_FILENO, data, size) != size)
            return 1;
    return size < 0;
}
