/* What the handlers of file calls work with, and the handlers themselves, which broker/trap/table.c names. */
#pragma once

#include "broker/judge/access.h"
#include "undo/edit.h"

typedef struct DraftReview DraftReview;
typedef struct GitLinks GitLinks;
typedef struct Lending Lending;
typedef struct Masks Masks;

typedef struct {
    const Access *access;
    const Floor *floor;
    const Guards *guards;
    Terminals *terminals;
    ScratchNames *scratch_names;
    Recorder *recorder;
    GitLinks *git_links;
    DraftReview *review;
    Lending *lending; /* NULL in a run that has nothing to lend */
    Masks *masks;
    bool opens_regular;      /* see kernel_opens_regular() */
    struct stat resolv_conf; /* as it was at launch; all zeros if there was none */
} Files;

typedef Result FileHandler(const Files *files, Call *call);

/* open.c */
FileHandler handle_open, handle_openat, handle_creat, handle_flock;

/* Opens the path at `address` in the caller, as openat would. */
Result open_at(const Files *files, Call *call, int dirfd, guint64 address, int flags, mode_t mode);

/* The LOOKUP_* flags for an open's. */
int open_lookup_flags(int open_flags);

/* openat2.c */
FileHandler handle_openat2;

/* entry.c */
FileHandler handle_mkdir, handle_mkdirat, handle_mknod, handle_mknodat, handle_symlink, handle_symlinkat, handle_unlink,
    handle_unlinkat, handle_rmdir;

/* link.c and rename.c */
FileHandler handle_link, handle_linkat, handle_rename, handle_renameat, handle_renameat2;

/* attributes.c */
FileHandler handle_truncate, handle_chmod, handle_fchmod, handle_fchmodat, handle_fchmodat2, handle_chown,
    handle_lchown, handle_fchown, handle_fchownat;

/* times.c */
FileHandler handle_utime, handle_utimes, handle_futimesat, handle_utimensat;

/* xattrs.c */
FileHandler handle_setxattr, handle_lsetxattr, handle_fsetxattr, handle_removexattr, handle_lremovexattr,
    handle_fremovexattr;

/* ioctl.c */
FileHandler handle_ioctl;

/* Whether the command only reads, or needs a descriptor that is open for writing, whichever file it meets. */
bool ioctl_is_harmless(unsigned command);
