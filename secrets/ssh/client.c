#include "secrets/ssh/client.h"

#include <stdio.h>
#include <sys/socket.h>
#include <sys/un.h>

GByteArray *agent_extension_new(const char *name) {
    GByteArray *request = g_byte_array_new();
    ssh_put_byte(request, AGENT_EXTENSION);
    ssh_put_string(request, ssh_bytes_of_text(name));
    return request;
}

static void print(FILE *stream, SshBytes text) {
    if (text.size > 0)
        fwrite(text.data, 1, text.size, stream);
}

int agent_extension_call(const GByteArray *request) {
    struct sockaddr_un address = {.sun_family = AF_UNIX};
    g_strlcpy(address.sun_path, g_getenv(AGENT_VARIABLE), sizeof address.sun_path);
    AUTO_FD int broker = socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0);
    if (connect(broker, (const struct sockaddr *)&address, sizeof address) < 0) {
        fprintf(stderr, "askfirst: cannot reach %s, through which a run uses your keys: %s; start a new run\n",
                address.sun_path, g_strerror(errno));
        return -1;
    }

    g_autoptr(GByteArray) reply = ssh_exchange(broker, ssh_bytes_of_array(request));
    SshReader reader = {.rest = reply ? ssh_bytes_of_array(reply) : (SshBytes){0}};
    if (ssh_take_byte(&reader) != AGENT_SUCCESS) {
        fprintf(stderr, "askfirst: the run's agent at %s did not take the request\n", address.sun_path);
        return -1;
    }

    int status = ssh_take_byte(&reader);
    print(stdout, ssh_take_string(&reader));
    print(stderr, ssh_take_string(&reader));
    return status;
}
