#include "broker/launch/streams.h"

#include "base/places.h"
#include "broker/tty/leader.h"

static bool has_desktop(void) {
    /* Over SSH there is often a session bus, but nobody at its desktop. */
    if (g_getenv("SSH_CONNECTION"))
        return false;
    if (!g_getenv("DISPLAY") && !g_getenv("WAYLAND_DISPLAY"))
        return false;

    g_autofree char *bus = places_session_bus();
    return bus != NULL;
}

static bool would_ask_in_terminal(const RunOptions *options) {
    if (options->no_ask || options->prompt == PROMPT_DESKTOP)
        return false;
    return options->prompt == PROMPT_TERMINAL || !has_desktop();
}

/* With a relay, the run gets that one's terminal in place of the user's. */
static Terminals *inherited_terminals(const Streams *streams) {
    Terminals *terminals = terminals_new();
    const RelayEnds *ends = streams->relay ? relay_ends(streams->relay) : NULL;
    if (ends)
        terminals_inherit(terminals, ends->slave);

    for (guint i = 0; i < streams->fds->len; i++) {
        int fd = g_array_index(streams->fds, int, i);
        if (!ends || !leader_replaces(ends, fd))
            terminals_inherit(terminals, fd);
    }
    return terminals;
}

bool streams_prepare(const RunOptions *options, Streams *streams, GError **error) {
    static const int standard[] = {STDIN_FILENO, STDOUT_FILENO, STDERR_FILENO};
    streams->fds = g_array_copy(options->kept_fds);
    g_array_append_vals(streams->fds, standard, G_N_ELEMENTS(standard));

    if (would_ask_in_terminal(options)) {
        streams->relay = relay_new();
        if (!streams->relay && options->prompt == PROMPT_TERMINAL)
            return fail(error, "--prompt terminal needs a terminal, and there is none here");
    }

    streams->terminals = inherited_terminals(streams);
    return true;
}

void streams_release(const Streams *streams) {
    AUTO_FD int null = open("/dev/null", O_RDWR | O_CLOEXEC);
    if (null < 0)
        return;

    /* The broker keeps standard error, for its own messages. */
    for (guint i = 0; i < streams->fds->len; i++) {
        int fd = g_array_index(streams->fds, int, i);
        if (fd != STDERR_FILENO)
            dup3(null, fd, O_CLOEXEC);
    }
}
