/*
 * askfirst-gpg is git's gpg.program inside a run. It hands what git wants signed or verified to the broker, which runs
 * the user's gpg outside.
 */
#include "secrets/gpg/payload.h"
#include "secrets/ssh/client.h"

#include <stdio.h>

enum { SIGN_ARGUMENTS = 4, FEWEST_VERIFY_ARGUMENTS = 5, CHUNK = 16384 };

/* Adds a string with all that the stream has, or with enough of it to be over the limit. */
static bool put_stream(GByteArray *request, FILE *stream) {
    g_autoptr(GByteArray) content = g_byte_array_new();
    while (content->len <= SSH_MAX_FRAME && !feof(stream) && !ferror(stream)) {
        guint8 chunk[CHUNK];
        g_byte_array_append(content, chunk, fread(chunk, 1, sizeof chunk, stream));
    }

    ssh_put_string(request, ssh_bytes_of_array(content));
    return !ferror(stream);
}

static int give_up(const char *problem) {
    fprintf(stderr, "askfirst: %s\n", problem);
    return GPG_EXIT_ERROR;
}

static int send_with_input(GByteArray *request) {
    if (!put_stream(request, stdin))
        return give_up("cannot read what git has for gpg");
    if (request->len > SSH_MAX_FRAME)
        return give_up("a commit or tag of more than 256 KiB cannot be signed or verified inside a run");

    int status = agent_extension_call(request);
    return status < 0 ? GPG_EXIT_ERROR : status;
}

static int sign(const char *key) {
    g_autoptr(GByteArray) request = agent_extension_new(EXTENSION_GPG_SIGN);
    ssh_put_string(request, ssh_bytes_of_text(key));
    return send_with_input(request);
}

static int verify(const char *signature_path) {
    FILE *signature = fopen(signature_path, "re");
    if (!signature)
        return give_up("cannot open the signature that git has for gpg");

    g_autoptr(GByteArray) request = agent_extension_new(EXTENSION_GPG_VERIFY);
    bool was_read = put_stream(request, signature);
    fclose(signature);
    if (!was_read)
        return give_up("cannot read the signature that git has for gpg");
    return send_with_input(request);
}

/* A test suite, for one, has a keyring of its own, on which gpg can work inside the run. */
static bool is_for_users_keyring(void) {
    g_autofree char *home = gpg_home();
    return g_getenv(AGENT_VARIABLE) && g_strcmp0(home, g_getenv(GPG_HOME_VARIABLE)) == 0;
}

/*
 * git calls gpg in two ways:
 *   gpg --status-fd=2 -bsau KEY
 *   gpg [--keyid-format=long] --status-fd=1 --verify FILE -
 */
int main(int argc, char **argv) {
    if (is_for_users_keyring()) {
        if (argc == SIGN_ARGUMENTS && g_str_equal(argv[2], "-bsau"))
            return sign(argv[3]);
        if (argc >= FEWEST_VERIFY_ARGUMENTS && g_str_equal(argv[argc - 3], "--verify"))
            return verify(argv[argc - 2]);
    }

    argv[0] = "gpg";
    execvp(argv[0], argv);
    fprintf(stderr, "askfirst: cannot run gpg: %s\n", g_strerror(errno));
    return GPG_EXIT_ERROR;
}
