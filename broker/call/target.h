/*
 * What a call's path or descriptor means, pinned so that it cannot change. A target is either an object, which exists,
 * or an entry: a name in a pinned directory, which need not.
 *
 * A Target describes, and nothing can be done to it. To act, a handler needs the Judged that broker/judge/access.h
 * makes of it.
 */
#pragma once

#include "broker/call/call.h"

#include <fcntl.h>
#include <sys/stat.h>

/* The way to a target. */
typedef struct {
    int fd;        /* the object; -1 for an entry */
    int directory; /* an entry's parent; -1 for an object */
    char *name;    /* of an entry, with any trailing slashes, for the kernel to object to */
} Pin;

typedef struct {
    Pin unjudged; /* Only broker/call/ and broker/judge/ may use this, and scripts/lint sees to that. */

    char *path;    /* canonical; for a pipe, socket or memfd, the kernel's label */
    char *spelled; /* the same before symlinks were followed, or NULL if none were */
    char *given;   /* an entry's path from the call's dirfd, if its lookup has restrictions; else NULL */
    struct stat st;
    int missing;      /* 0, or why an entry has no `st`, as a negative errno */
    int held_flags;   /* those of the caller's descriptor that the path named through /proc, or O_PATH */
    bool has_no_path; /* it lies in no file system that a path could reach */
    bool in_proc;
    bool is_open;       /* the pin is no mere pin, but the file as the caller wants it */
    bool is_dots;       /* an entry that is ".", ".." or "/", on which every change fails by itself */
    bool is_draft;      /* it was reached through a descriptor of a draft, whose path it has been given */
    bool ends_in_slash; /* of an entry */
} Target;

#define TARGET_INIT ((Target){.unjudged = {.fd = -1, .directory = -1}, .held_flags = O_PATH})

void target_clear(Target *target);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Target, target_clear)

bool target_is_entry(const Target *target);

/* S_IFREG and so on, or 0 if nothing is there. */
mode_t target_type(const Target *target);

/* The last name of its path. */
const char *target_name(const Target *target);

/* 0, or the errno that the file's own permissions give for `mode` (R_OK…). For an entry, those are its directory's. */
int target_check_permissions(const Target *target, int mode);

/* False only if a rename or link between the two is sure to give EXDEV. */
bool targets_are_on_one_device(const Target *one, const Target *other);

/* A name for one of the broker's descriptors, relative to the listener's `own_fds`. */
typedef struct {
    char text[12];
} FdName;
FdName fd_name(int fd);

/* What the kernel calls one of the broker's descriptors. */
int fd_read_path(const Listener *listener, int fd, char path[static PATH_MAX]);

/* Opens what one of the broker's descriptors refers to, anew. */
int fd_reopen(const Listener *listener, int fd, int flags);
