/*
 * What the shim and the broker agree on: the marks, in arguments that a system call does not use; and the names of
 * images.
 */
#pragma once

#include <stdbool.h>
#include <string.h>

/*
 * In a call's sixth argument, this mark asks the filter to let the kernel decide. It is no secret: the filter honours
 * it only where Landlock alone gives the policy's answer.
 */
#define ASKFIRST_MARK 0x61736b6669727374UL

/*
 * In the same place, this says that the shim expects the call to pause. The shim would repeat a call after EINTR, so
 * the broker answers Ctrl-C with ECANCELED instead.
 */
#define ASKFIRST_MAY_PAUSE (ASKFIRST_MARK + 1)

/* With ASKFIRST_MAY_PAUSE, an open's fifth argument may be this plus the caller's umask. */
#define ASKFIRST_HAS_UMASK 0x756d61736b000000UL

/*
 * A program beyond the floor runs from an image: a memfd whose name is a prefix and the program's path. The shim and
 * the broker take that path for /proc/self/exe. A program that reads the link without the shim, as Go's do, still finds
 * its folder if it cleans the text up, since ".." cancels the prefix.
 *
 * Any process can make such a memfd, so the path is no more than one that it could have named itself.
 */
#define IMAGE_NAME_PREFIX "askfirst/.."
#define IMAGE_LINK_PREFIX "/memfd:" IMAGE_NAME_PREFIX
#define IMAGE_LINK_SUFFIX " (deleted)"

enum { IMAGE_MAX_NAME = 249, IMAGE_LINK_SIZE = 288 };

/* False if `link` is not the text of a link to an image. It may lack the suffix, which Go removes. */
static inline bool image_link_to_program(const char *link, char program[static IMAGE_LINK_SIZE]) {
    if (strncmp(link, IMAGE_LINK_PREFIX "/", strlen(IMAGE_LINK_PREFIX "/")) != 0)
        return false;

    const char *path = link + strlen(IMAGE_LINK_PREFIX);
    size_t length = strlen(path);
    size_t suffix = strlen(IMAGE_LINK_SUFFIX);
    if (length > suffix && strcmp(path + length - suffix, IMAGE_LINK_SUFFIX) == 0)
        length -= suffix;
    if (length >= IMAGE_LINK_SIZE)
        return false;

    memcpy(program, path, length);
    program[length] = '\0';
    return true;
}
