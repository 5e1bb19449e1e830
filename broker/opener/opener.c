/* The xdg-open and BROWSER of a run, which has no desktop of its own to open a page on. */
#include "broker/opener/request.h"

#include <err.h>
#include <errno.h>
#include <sys/prctl.h>

int main(int argc, char **argv) {
    if (argc != 2)
        errx(1, "give one http or https URL");
    if (prctl(OPENER_PRCTL, argv[1], 0, 0, 0) == 0)
        return 0;
    if (errno == EINVAL)
        errx(2, "inside askfirst, only a plain http or https URL can be opened");
    errx(4, "the page was not opened");
}
