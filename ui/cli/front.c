/*
 * askfirst itself knows only `run`, and hands every other command to askfirst-manage. A run then starts without loading
 * GIO and the rest. The run's command inherits this process's signals and descriptors, so nothing here touches them.
 */
#include "base/places.h"
#include "protocol/wording/words.h"
#include "ui/cli/commands.h"
#include "ui/cli/usage.h"

int main(int argc, char **argv) {
    if (argc > 1 && g_str_equal(argv[1], "run")) {
        usage_prepare("run");
        return command_run(argc - 1, argv + 1);
    }

    g_autofree char *manager = places_helper("askfirst-manage");
    execv(manager, argv);

    words_say("cannot start %s: %s; install askfirst again", manager, g_strerror(errno));
    return EXIT_FAILURE;
}
