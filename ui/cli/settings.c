/* settings: hands over to the program that has the windows, so that this one never loads GTK. */
#include "base/places.h"
#include "ui/cli/commands.h"
#include "ui/cli/usage.h"

int command_settings(int argc, char **argv) {
    const Usage usage = {NULL, "Opens a window with each agent's permissions, the requests, the runs and the log.",
                         NULL};
    g_autoptr(GError) error = NULL;
    g_auto(GStrv) operands = usage_parse(&usage, argc, argv, &error);
    if (!operands)
        return report_usage(error);

    g_autofree char *program = places_helper("askfirst-gtk");
    execl(program, program, NULL);
    if (errno == ENOENT)
        (void)fail(&error, "askfirst's windows are not installed; install the package askfirst-gtk, or build with "
                           "-Dgtk=enabled, or use askfirst grants");
    else
        (void)fail_errno(&error, "cannot start %s", program);
    return report_failure(error);
}
