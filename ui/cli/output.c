#include "ui/cli/output.h"

#include <poll.h>
#include <signal.h>
#include <stdio.h>

/* errno cannot tell, since the write that failed may lie far back. */
static bool reader_has_left(void) {
    struct pollfd output = {.fd = STDOUT_FILENO};
    return poll(&output, 1, 0) == 1 && (output.revents & (POLLERR | POLLHUP));
}

bool output_flush(GError **error) {
    fflush(stdout);
    if (!ferror(stdout))
        return true;

    /* Connecting made GLib ignore SIGPIPE. That stays so until here, so no command is cut off in the middle of work. */
    int cause = errno;
    if (reader_has_left()) {
        signal(SIGPIPE, SIG_DFL);
        raise(SIGPIPE);
    }
    return fail(error, "cannot write to standard output: %s", g_strerror(cause));
}
