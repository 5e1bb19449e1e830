#include "broker/launch/inherited.h"

#include "base/places.h"
#include "broker/judge/terminals.h"
#include "broker/tty/leader.h"

/* Over SSH there is often a session bus, but nobody at its desktop. */
static bool has_desktop(void) {
    g_autofree char *bus = places_session_bus();
    return bus && !g_getenv("SSH_CONNECTION") && (g_getenv("DISPLAY") || g_getenv("WAYLAND_DISPLAY"));
}

bool inherited_prepare(Broker *broker, GError **error) {
    const RunOptions *options = broker->options;
    broker->inherited =
        g_array_append_vals(g_array_copy(options->kept_fds), (int[]){STDIN_FILENO, STDOUT_FILENO, STDERR_FILENO}, 3);
    if (!options->no_ask &&
        (options->prompt == PROMPT_TERMINAL || (options->prompt == PROMPT_AUTO && !has_desktop()))) {
        broker->relay = relay_new();
        if (!broker->relay && options->prompt == PROMPT_TERMINAL)
            return fail(error, "--prompt terminal needs a terminal, and there is none here");
    }

    const RelayEnds *ends = broker->relay ? relay_ends(broker->relay) : NULL;
    broker->terminals = terminals_new();
    if (ends)
        terminals_inherit(broker->terminals, ends->slave);
    for (guint i = 0; i < broker->inherited->len; i++)
        if (!ends || !leader_replaces(ends, g_array_index(broker->inherited, int, i)))
            terminals_inherit(broker->terminals, g_array_index(broker->inherited, int, i));
    return true;
}

void inherited_release(const Broker *broker) {
    AUTO_FD int null = open("/dev/null", O_RDWR | O_CLOEXEC);
    for (guint i = 0; null >= 0 && i < broker->inherited->len; i++)
        if (g_array_index(broker->inherited, int, i) != STDERR_FILENO)
            dup3(null, g_array_index(broker->inherited, int, i), O_CLOEXEC);
}
