/* Finds what a path means to the caller, and pins it, so that the object that is judged is the one that is used. */
#pragma once

#include "broker/call/call.h"

#include <fcntl.h>
#include <sys/stat.h>

typedef struct {
    int fd;        /* the object; -1 for an entry */
    int directory; /* an entry's parent; -1 for an object */
    char *name;    /* of an entry, with any trailing slashes, for the kernel to judge */
    char *path;    /* canonical; for a pipe, socket or memfd, the kernel's label */
    char *spelled; /* the same before symlinks were followed, or NULL if none were */
    struct stat st;
    int missing;    /* 0, or why an entry has no `st`, as a negative errno */
    int held;       /* the flags of the caller's descriptor that the path named, or O_PATH */
    bool anonymous; /* it lies in no file system that a path could reach */
    bool in_proc;
    bool is_open; /* `fd` is no mere pin, but the file as the caller wants it */
    bool is_dots; /* an entry that is ".", ".." or "/", on which every change fails by itself */
} Target;

#define TARGET_INIT                                                                                                    \
    { .fd = -1, .directory = -1, .held = O_PATH }

void target_clear(Target *target);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Target, target_clear)

/* A name for the pinned object, relative to the broker's `own_fds`. */
typedef struct {
    char text[12];
} FdName;
FdName fd_name(int fd);

/* What the kernel calls one of the broker's own descriptors. */
int resolve_name(const Call *call, int fd, char path[static PATH_MAX]);

enum { RESOLVE_LAST_LINK = 1, RESOLVE_EMPTY = 2, RESOLVE_DIRECTORY = 4 };

/* The RESOLVE_* flags for AT_SYMLINK_NOFOLLOW and AT_EMPTY_PATH, or -EINVAL if there are others. */
int resolve_flags(int at_flags);

/* The object that `path` names. `dirfd` is the caller's. */
int resolve_object(Call *call, int dirfd, const char *path, int flags, Target *target);

/*
 * A shortcut for an open that only reads: the pin is the open itself. It is taken for a regular file or directory that
 * lies in the floor and behind no symlink, where opening before judging has no effect. False if it was not.
 */
bool resolve_opened(Call *call, int dirfd, const char *path, int flags, Target *target);

/* The last name in `path`, which need not exist, and its directory. */
int resolve_entry(Call *call, int dirfd, const char *path, Target *target);

/* The same two, for a path in the caller's memory. */
int resolve_object_at(Call *call, int dirfd, guint64 address, int flags, Target *target);
int resolve_entry_at(Call *call, int dirfd, guint64 address, Target *target);

/* The open file behind one of the caller's descriptors. */
int resolve_fd(Call *call, int fd, Target *target);

/* Replaces an entry that is a symlink by the entry that it points to. */
int resolve_entry_link(Call *call, Target *target);

/* Opens a pinned object. */
int target_open(const Call *call, const Target *target, int flags);
