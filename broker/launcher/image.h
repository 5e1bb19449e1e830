/* Makes the memfd that a program beyond the floor runs from. The launcher uses this too, and has no GLib. */
#pragma once

#include "shim/mark.h"

#include <errno.h>
#include <stdio.h>
#include <sys/mman.h>

#ifndef MFD_EXEC
#define MFD_EXEC 0x10U
#endif

/* An empty, executable memfd that is named after `program` as shim/mark.h describes; or -1 with errno set. */
static inline int image_create(const char *program) {
    /* A path that was cut short would name another program. */
    char name[IMAGE_MAX_NAME + 1];
    if (program[0] != '/' || snprintf(name, sizeof name, IMAGE_NAME_PREFIX "%s", program) > IMAGE_MAX_NAME)
        snprintf(name, sizeof name, "askfirst");

    int fd = memfd_create(name, MFD_CLOEXEC | MFD_ALLOW_SEALING | MFD_EXEC);

    /* Before Linux 6.3 the flag is unknown, and every memfd is executable. */
    if (fd < 0 && errno == EINVAL)
        fd = memfd_create(name, MFD_CLOEXEC | MFD_ALLOW_SEALING);
    return fd;
}
