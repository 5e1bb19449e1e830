/* open, openat and creat. */
#include "base/path.h"
#include "base/places.h"
#include "broker/call/hold.h"
#include "broker/fs/git_links.h"
#include "broker/fs/saving.h"
#include "broker/judge/access.h"
#include "broker/judge/scratch.h"
#include "broker/judge/terminals.h"
#include "broker/kernel/floor.h"
#include "broker/net/nameserver.h"
#include "broker/trap/handlers.h"
#include "shim/mark.h"

#include <fcntl.h>
#include <linux/major.h>
#include <resolv.h>
#include <string.h>
#include <sys/mman.h>

enum { TMPFILE_BIT = O_TMPFILE & ~O_DIRECTORY };

typedef struct {
    Call *call;
    int dirfd, flags;
    mode_t mode;
    char path[PATH_MAX];
    Target target;
} Open;

static bool writes(int flags) {
    return (flags & O_ACCMODE) != O_RDONLY || (flags & O_TRUNC);
}

static bool reads(int flags) {
    return (flags & O_ACCMODE) != O_WRONLY;
}

/* /dev/stdout may be opened again for what the descriptor already allows, wherever it leads. */
static bool is_held(const Open *open) {
    int held = open->target.held;
    return !(held & O_PATH) && (held & O_ACCMODE) != O_ACCMODE && (reads(held) || !reads(open->flags)) &&
           (writes(held) || !writes(open->flags));
}

static long reopen(void *data) {
    Open *open = data;
    if (open->target.is_open)
        return fd_steal(&open->target.fd);
    int flags = open->flags & ~(O_NOFOLLOW | O_CREAT);
    if (writes(flags) && S_ISREG(open->target.st.st_mode) && !is_held(open))
        saving_before(open->call, &open->target, LOSES_CONTENT);
    if (S_ISCHR(open->target.st.st_mode) && open->target.st.st_rdev == DEVICE_OWN_TERMINAL)
        return terminals_open_controlling(open->call->broker->terminals, open->call, flags);
    return target_open(open->call, &open->target, flags);
}

static int open_text(const char *text) {
    AUTO_FD int fd = memfd_create("askfirst", MFD_CLOEXEC);
    return fd < 0 || pwrite(fd, text, strlen(text), 0) < 0 ? -errno : fd_steal(&fd);
}

static int open_existing(Open *open) {
    const Target *target = &open->target;
    mode_t type = target->st.st_mode;
    if (S_ISLNK(type))
        return -ELOOP;
    if (S_ISDIR(type) && (writes(open->flags) || (open->flags & O_CREAT)))
        return -EISDIR;
    if (S_ISSOCK(type))
        return (int)reopen(open); /* It always fails. */

    int r = is_held(open) ? 0
            : S_ISCHR(type) || S_ISBLK(type)
                ? access_device(open->call, target)
                : access_file(open->call, writes(open->flags) ? KIND_WRITE : KIND_READ, target);
    if (r == CALL_QUESTION && pointers_expects(open->call, target, open->flags))
        return (r = (int)reopen(open)) < 0 ? r : pointers_stand_in(open->call, target, r);
    if (r < 0)
        return access_unless_doomed(r, target->fd, (reads(open->flags) ? R_OK : 0) | (writes(open->flags) ? W_OK : 0));
    if (!writes(open->flags) && g_str_equal(open->path, _PATH_RESCONF))
        return open_text(NAMESERVER_CONFIGURATION);
    /* That saves handing a descriptor over, and is no more than a marked open could do. */
    if (!writes(open->flags) && !(open->flags & O_CREAT) && (S_ISREG(type) || S_ISDIR(type)) &&
        target->st.st_nlink > 0 && floor_opens(open->call->broker->floor, target->path))
        return CALL_CONTINUE;
    if (S_ISREG(type) || S_ISDIR(type) || (S_ISCHR(type) && major(target->st.st_rdev) == MEM_MAJOR))
        return (int)reopen(open);

    int fd = (int)hold_blocking(open->call, reopen, open);
    if (fd >= 0 && S_ISCHR(type) && target->st.st_rdev == DEVICE_NEW_TERMINAL)
        terminals_adopt(open->call->broker->terminals, fd);
    return fd;
}

/* Reading it from /proc costs as much as the rest of the call. A caller that lies only picks its own file's mode. */
static int adopt_umask(const Call *call) {
    if (call->args[5] != ASKFIRST_MAY_PAUSE || (call->args[4] & ~(guint64)ACCESSPERMS) != ASKFIRST_HAS_UMASK)
        return call_adopt_umask(call);
    umask(call->args[4] & ACCESSPERMS);
    return 0;
}

/* Only ever makes a new file: one that appeared since the lookup has not been judged. */
static int open_new(Open *open) {
    Call *call = open->call;
    Target *target = &open->target;
    bool exclusive = open->flags & O_EXCL;
    SCOPED_READ_LOCK(&call->broker->paths);

    int r = resolve_entry(call, open->dirfd, open->path, target);
    for (int links = 0; r == 0; links++) {
        if (target->is_dots)
            return exclusive ? -EEXIST : -EISDIR;
        if (g_str_has_suffix(target->name, "/"))
            return -EISDIR;
        if (target->missing)
            break;
        if (exclusive || !S_ISLNK(target->st.st_mode) || (open->flags & O_NOFOLLOW))
            return exclusive ? -EEXIST : CALL_AGAIN;
        r = links < PATH_MAX_LINKS ? resolve_entry_link(call, target) : -ELOOP;
    }
    if (r < 0 || target->missing != -ENOENT)
        return r ?: target->missing;

    r = access_unless_doomed(access_file(call, KIND_WRITE, target), target->directory, W_OK);
    bool is_pointer = r == CALL_QUESTION && pointers_expects(call, target, open->flags);
    r = r < 0 && !is_pointer ? r : adopt_umask(call);
    if (r == 0)
        saving_before(call, target, LOSES_NOTHING);
    r = r ?: negative_errno(openat(target->directory, target->name, open->flags | O_EXCL | O_CLOEXEC, open->mode));
    if (r >= 0 && is_pointer)
        return pointers_stand_in(call, target, r);
    if (r >= 0)
        scratch_claim(call->broker->scratch, target);
    return r == -EEXIST && !exclusive ? CALL_AGAIN : r;
}

static int open_unnamed(const Open *open) {
    const Target *directory = &open->target;
    bool is_shared = g_strcmp0(places_scratch_root(directory->path), directory->path) == 0;
    int r = access_file(open->call, is_shared ? KIND_READ : KIND_WRITE, directory);
    r = access_unless_doomed(r, directory->fd, W_OK) ?: call_adopt_umask(open->call);
    r = r ?: negative_errno(openat(directory->fd, ".", open->flags | O_CLOEXEC, open->mode));
    if (r >= 0 && is_shared)
        scratch_claim_fd(open->call->broker->scratch, r);
    return r;
}

static int open_path(Open *open) {
    int flags = open->flags;
    if ((flags & O_CREAT) && (flags & O_EXCL))
        return open_new(open);

    bool is_sealed = floor_lacks(open->call->broker->floor) & LACKS_READ_FENCE;
    if (is_sealed && !writes(flags) && !(flags & (O_CREAT | TMPFILE_BIT)) &&
        resolve_opened(open->call, open->dirfd, open->path, flags, &open->target))
        return open_existing(open);

    int how = (flags & O_NOFOLLOW ? 0 : RESOLVE_LAST_LINK) | (flags & O_DIRECTORY ? RESOLVE_DIRECTORY : 0);
    int r = resolve_object(open->call, open->dirfd, open->path, how, &open->target);
    if (r == 0)
        return flags & TMPFILE_BIT ? open_unnamed(open) : open_existing(open);
    target_clear(&open->target);
    /* With O_CREAT, a trailing slash is an error of its own, which the lookup of the entry finds. */
    return (flags & O_CREAT) && (r == -ENOENT || r == -ENOTDIR || g_str_has_suffix(open->path, "/")) ? open_new(open)
                                                                                                     : r;
}

static long open_at(Call *call, int dirfd, guint64 address, int flags, mode_t mode) {
    /* Which of these flags go together depends on the kernel, and it says so before it looks at the path. */
    if (((flags & TMPFILE_BIT) || ((flags & O_CREAT) && (flags & O_DIRECTORY))) && openat(-1, "", flags, 0) < 0 &&
        errno == EINVAL)
        return -EINVAL;

    Open open;
    open.call = call;
    open.dirfd = dirfd;
    open.flags = flags;
    open.mode = mode;
    open.target = (Target)TARGET_INIT;
    AUTO_FD int fd = call_read_string(call, address, open.path, sizeof open.path) ?: open_path(&open);
    target_clear(&open.target);
    return fd < 0 ? fd : call_answer_fd(call, &fd, flags);
}

long handle_open(Call *call) {
    return open_at(call, AT_FDCWD, call->args[0], (int)call->args[1], call->args[2]);
}

long handle_openat(Call *call) {
    return open_at(call, (int)call->args[0], call->args[1], (int)call->args[2], call->args[3]);
}

long handle_creat(Call *call) {
    return open_at(call, AT_FDCWD, call->args[0], O_CREAT | O_WRONLY | O_TRUNC, call->args[1]);
}

/* A lock that the caller has dropped by closing its file lasts until the broker has closed its own copy. */
long handle_flock(Call *call) {
    SCOPED_WRITE_LOCK(&call->broker->handover);
    return CALL_CONTINUE;
}
