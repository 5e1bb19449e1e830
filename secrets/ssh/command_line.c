#include "secrets/ssh/command_line.h"

#include <string.h>

#define OPTIONS_WITH_VALUE "BDEFIJLOPQRSWbceilmopw"
#define OPTIONS_THAT_STAY "GOQV"
#define SCHEME "ssh://"

enum { DECIMAL = 10 };

guint16 ssh_port_of(const char *text) {
    guint64 port = 0;
    if (!g_ascii_string_to_unsigned(text, DECIMAL, 1, G_MAXUINT16, &port, NULL))
        return 0;
    return (guint16)port;
}

static void take_option(SshDestination *destination, char option, const char *value) {
    if (option == 'l' && !destination->user)
        destination->user = g_strdup(value);
    if (option == 'p' && !destination->port)
        destination->port = ssh_port_of(value);
}

static void take_host(SshDestination *destination, const char *word) {
    bool is_url = g_str_has_prefix(word, SCHEME);
    g_autofree char *copy = g_strdup(is_url ? word + strlen(SCHEME) : word);
    char *host = copy;

    char *at = strrchr(copy, '@');
    if (at) {
        *at = '\0';
        take_option(destination, 'l', copy);
        host = at + 1;
    }

    char *colon = is_url ? strrchr(host, ':') : NULL;
    if (colon) {
        *colon = '\0';
        take_option(destination, 'p', colon + 1);
    }
    destination->host = g_strdup(host);
}

SshDestination ssh_destination_of(const char *const *arguments) {
    SshDestination destination = {0};
    for (const char *const *word = arguments; *word; word++) {
        /* Options may follow the host. The next plain word starts the remote command. */
        if (**word != '-' && destination.host)
            break;
        if (g_str_equal(*word, "--") && destination.host)
            break;
        if (**word != '-') {
            take_host(&destination, *word);
            continue;
        }

        const char *option = strpbrk(*word, OPTIONS_WITH_VALUE);
        const char *staying = strpbrk(*word, OPTIONS_THAT_STAY);
        if (staying && (!option || staying <= option))
            destination.stays_here = true;
        if (!option)
            continue;

        if (option[1])
            take_option(&destination, *option, option + 1);
        else if (word[1])
            take_option(&destination, *option, *++word);
    }
    return destination;
}

void ssh_destination_clear(SshDestination *destination) {
    g_free(destination->user);
    g_free(destination->host);
}
