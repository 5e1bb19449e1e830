/* The xdg-open and BROWSER of a run, which has no desktop of its own to open a page on. */
#include "broker/opener/request.h"

#include <err.h>
#include <errno.h>
#include <sys/prctl.h>

/* As xdg-open exits. */
enum { EXIT_SYNTAX = 1, EXIT_NO_SUCH_FILE = 2, EXIT_ACTION_FAILED = 4 };

int main(int argc, char **argv) {
    if (argc != 2)
        errx(EXIT_SYNTAX, "give one http or https URL");

    if (prctl(OPENER_PRCTL, argv[1], 0, 0, 0) == 0)
        return 0;
    if (errno == EINVAL)
        errx(EXIT_NO_SUCH_FILE, "inside askfirst, only a plain http or https URL can be opened");
    errx(EXIT_ACTION_FAILED, "the page was not opened");
}
