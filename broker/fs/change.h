/* What the calls that change a file without opening it have in common. Landlock covers none of them but truncate. */
#pragma once

#include "broker/fs/files.h"

/* How a call names its file: by a path, or by an open descriptor alone. */
typedef struct {
    bool is_by_fd;
    int dirfd;
    guint64 path; /* an address in the caller */
    int at_flags;
    const mode_t *new_mode; /* that the call would give it, or NULL */
} FileArgument;

static inline FileArgument file_at(guint64 dirfd, guint64 path, guint64 at_flags) {
    return (FileArgument){.dirfd = (int)dirfd, .path = path, .at_flags = (int)at_flags};
}

static inline FileArgument file_by_path(guint64 path) {
    return (FileArgument){.dirfd = AT_FDCWD, .path = path};
}

static inline FileArgument file_or_symlink(guint64 path) {
    return (FileArgument){.dirfd = AT_FDCWD, .path = path, .at_flags = AT_SYMLINK_NOFOLLOW};
}

static inline FileArgument file_by_fd(guint64 fd) {
    return (FileArgument){.is_by_fd = true, .dirfd = (int)fd};
}

int change_resolve(Call *call, FileArgument file, Target *target);

/* Judges a change to the attributes of a resolved file. */
Result change_judge(const Files *files, Call *call, Target *target, Judged *judged);

/* Resolves, judges, and tells undo. */
Result change_prepare(const Files *files, Call *call, FileArgument file, Target *target, Judged *judged, Edit *edit);
