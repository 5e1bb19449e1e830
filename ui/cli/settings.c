/* settings: hands over to the program that has the windows, so that this one never loads GTK. */
#include "base/places.h"
#include "protocol/wording/words.h"
#include "ui/cli/commands.h"
#include "ui/cli/usage.h"

int command_settings(int argc, char **argv) {
    const Usage usage = {
        .summary = "Opens a window with each agent's permissions, the requests, the runs and the log.",
    };
    g_autoptr(GError) error = NULL;
    g_auto(GStrv) operands = usage_parse(&usage, argc, argv, &error);
    if (!operands)
        return report_usage(error);

    g_autofree char *program = places_helper("askfirst-gtk");
    execl(program, program, NULL);

    if (errno == ENOENT)
        words_say("askfirst's windows are not installed; install the package askfirst-gtk, or build with "
                  "-Dgtk=enabled, or use askfirst grants");
    else
        words_say("cannot start %s: %s", program, g_strerror(errno));
    return EXIT_FAILURE;
}
