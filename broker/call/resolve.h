/*
 * Finds what a path means to the caller, and pins it, so that the object that is judged is the one that is used. Each
 * `dirfd` and `fd` is the caller's, and each result is 0 or a negative errno.
 */
#pragma once

#include "broker/call/target.h"
#include "broker/call/walk.h"
#include "broker/kernel/floor.h"

/* The LOOKUP_* flags for AT_SYMLINK_NOFOLLOW and AT_EMPTY_PATH, or -EINVAL if there are others. */
int resolve_flags(int at_flags);

/* The object that `path` names. `flags` is a set of LOOKUP_* values. */
int resolve_object(Call *call, int dirfd, const char *path, int flags, Target *target);

/* The last name in `path`, which need not exist, and its directory. */
int resolve_entry(Call *call, int dirfd, const char *path, Target *target);

/* The same two, for a path in the caller's memory. */
int resolve_object_at(Call *call, int dirfd, guint64 address, int flags, Target *target);
int resolve_entry_at(Call *call, int dirfd, guint64 address, Target *target);

/* The open file behind a descriptor. Like the calls that take one, it refuses a descriptor that is a mere pin. */
int resolve_open_file(Call *call, int fd, Target *target);

/* Replaces an entry that is a symlink by the entry that it points to. -ESTALE says that it is no symlink any more. */
int resolve_entry_link(Call *call, Target *target);

typedef enum { SHORTCUT_NOT_TAKEN, SHORTCUT_OPENED, SHORTCUT_FOUND_NOTHING } Shortcut;

/*
 * A shortcut for an open that only reads: the pin is the open itself. It is taken for a regular file or directory that
 * lies in the floor and behind no symlink, where opening before judging has no effect. Unless
 * `open_flags` has O_DIRECTORY, this needs kernel_opens_regular().
 */
Shortcut resolve_by_opening(Call *call, const Floor *floor, int dirfd, const char *path, int open_flags,
                            Target *target);

/* For a question with no call behind it: the object at a canonical path, or a missing one. */
void resolve_canonical(const char *path, Target *target);

/* A file that has lost its name is judged by where it was. `path` is what a link in /proc gives for the file `st`. */
void resolve_drop_deleted_mark(char *path, const struct stat *st);
