/* open, openat and creat; and flock, which has to wait for the end of an open. */
#include "base/disk.h"
#include "broker/call/hold.h"
#include "broker/call/resolve.h"
#include "broker/fs/draft_open.h"
#include "broker/fs/draft_review.h"
#include "broker/fs/entry.h"
#include "broker/fs/git_links.h"
#include "broker/fs/masks.h"
#include "broker/fs/resolv_conf.h"
#include "broker/fs/saving.h"
#include "broker/fs/secret_write.h"
#include "broker/fs/store_links.h"
#include "broker/lend/lending.h"
#include "broker/report/notices.h"
#include "policy/config/device.h"
#include "shim/mark.h"

#include <linux/major.h>

/* O_TMPFILE is this bit together with O_DIRECTORY. */
enum { TMPFILE_BIT = O_TMPFILE & ~O_DIRECTORY };

typedef struct {
    const Files *files;
    Call *call;
    int dirfd;
    const char *path;
    int flags;
    mode_t mode;
} Open;

static FileUse use_of(const Open *open, Action action) {
    return (FileUse){.action = action, .is_open = true, .open_flags = open->flags};
}

/* Gives the caller `fd`, or a pipe in its place where the judge wants to see the content first. */
static Result return_file(const Open *open, const Judged *judged, int fd) {
    if (fd >= 0 && judged->outcome.reason == REASON_DEFERRED_CONTENT)
        fd = git_links_hold_back(open->files->git_links, judged->target->path, fd);
    if (fd >= 0 && judged->outcome.reason == REASON_NO_SECRET && judged->outcome.kind == KIND_WRITE)
        own_secrets_watch(open->files->access->sources.own_secrets, fd);
    return call_return_fd(open->call, fd, open->flags);
}

static Result return_draft(const Open *open, const Judged *judged) {
    return call_return_fd(open->call, draft_open(open->files, open->call, judged, open->flags, open->mode),
                          open->flags);
}

/* Takes `fd`. The caller gets a draft, so that no stand-in that it writes takes a real value's place. */
static Result return_secret_draft(const Open *open, const Judged *judged, int fd) {
    if (fd >= 0)
        fd = secret_write_open(open->files, open->call, judged, fd, open->flags);
    if (fd >= 0)
        draft_review_wake(open->files->review);
    return call_return_fd(open->call, fd, open->flags);
}

static bool needs_secret_draft(const Open *open, const Judged *judged) {
    if (!open_flags_write(open->flags) || judged->outcome.reason == REASON_ALREADY_HELD)
        return false;
    return masks_remember(open->files->masks, judged->target->path);
}

/* Files that exist */

typedef struct {
    const Open *open;
    const Judged *object;
} Reopening;

static bool is_device(const Target *target, dev_t device) {
    return S_ISCHR(target->st.st_mode) && target->st.st_rdev == device;
}

static long reopen(void *data) {
    const Reopening *reopening = data;
    const Open *open = reopening->open;

    /* The pin is reached through a link in /proc, which must be followed, and it exists. */
    int flags = open->flags & ~(O_NOFOLLOW | O_CREAT);

    /* The old content has to stay until the new one has been judged. */
    if (reopening->object->outcome.reason == REASON_DEFERRED_CONTENT)
        flags &= ~O_TRUNC;

    if (is_device(reopening->object->target, DEV_TTY))
        return terminals_open_controlling(open->files->terminals, open->call, flags);
    return judged_open(open->call, reopening->object, flags);
}

static bool opens_at_once(const Target *target) {
    mode_t type = target->st.st_mode;
    return S_ISREG(type) || S_ISDIR(type) || (S_ISCHR(type) && major(target->st.st_rdev) == MEM_MAJOR);
}

/* Leaving an open to the kernel saves handing a descriptor over, and is no more than a marked open could do. */
static bool kernel_can_open(const Open *open, const Target *target) {
    if (open->call->pass.lookup.is_brokers_alone)
        return false;
    if (open_flags_write(open->flags) || (open->flags & O_CREAT))
        return false;
    if (!S_ISREG(target->st.st_mode) && !S_ISDIR(target->st.st_mode))
        return false;
    return target->st.st_nlink > 0 && floor_opens(open->files->floor, target->path);
}

/* For a regular file. Where the caller is to get a draft, the descriptor is the broker's own. */
static int open_to_write(const Open *open, const Judged *object, bool is_for_draft) {
    /* Through a descriptor that it holds, the run could change the file with no open at all. */
    bool is_held = object->outcome.reason == REASON_ALREADY_HELD;
    g_auto(Edit) edit = edit_begin(open->files->recorder);
    if (!is_held)
        saving_before(open->files, &edit, object, LOSES_CONTENT);

    int fd = is_for_draft ? judged_open(open->call, object, O_WRONLY | (open->flags & O_APPEND))
                          : (int)reopen(&(Reopening){open, object});
    if (fd < 0)
        return fd;

    edit_opened(&edit, fd, open->flags);
    return fd;
}

static Result open_judged(const Open *open, const Judged *object) {
    const Target *target = object->target;
    bool writes = open_flags_write(open->flags);
    if (object->outcome.reason == REASON_MASKED)
        return call_return_fd(open->call, masks_open(open->files->masks, open->call, object, open->flags), open->flags);
    if (!writes && resolv_conf_is(target, &open->files->resolv_conf))
        return call_return_fd(open->call, resolv_conf_open_substitute(), open->flags);
    if (!writes && lending_serves_file(open->files->lending, target->path))
        return call_return_fd(open->call, lending_open_file(open->files->lending, open->call, target->path),
                              open->flags);
    if (kernel_can_open(open, target))
        return result_continue();
    if (object->outcome.reason == REASON_DRAFT)
        return return_draft(open, object);

    if (writes && store_link_is(open->files, object) && target_check_permissions(target, W_OK) == 0)
        return store_link_replace(open->files, object);

    if (writes)
        masks_before_change(open->files->masks, open->call, object);
    if (S_ISREG(target->st.st_mode) && needs_secret_draft(open, object))
        return return_secret_draft(open, object, open_to_write(open, object, true));
    if (S_ISREG(target->st.st_mode) && writes)
        return return_file(open, object, open_to_write(open, object, false));

    Reopening reopening = {open, object};
    int fd = (int)(opens_at_once(target) ? reopen(&reopening) : hold_blocking(open->call, reopen, &reopening));
    if (fd >= 0 && is_device(target, DEV_PTMX))
        terminals_adopt(open->files->terminals, fd);
    return return_file(open, object, fd);
}

static int permissions_needed(int flags) {
    int mode = 0;
    if (open_flags_read(flags))
        mode |= R_OK;
    if (open_flags_write(flags))
        mode |= W_OK;
    return mode;
}

static Result open_refused(const Open *open, const Target *target) {
    if (open->call->pass.refusal.outcome.reason != REASON_PUBLIC_HALF)
        return refuse_unless_doomed(target, permissions_needed(open->flags));

    int fd = ssh_files_open_public_half(open->files->access->sources.ssh_files, target->path);
    return call_return_fd(open->call, fd, open->flags);
}

static Result open_existing(const Open *open, Target *target) {
    mode_t type = target->st.st_mode;
    bool writes = open_flags_write(open->flags);
    if (S_ISLNK(type))
        return result_of(-ELOOP);
    if (S_ISDIR(type) && (writes || (open->flags & O_CREAT)))
        return result_of(-EISDIR);
    if (S_ISSOCK(type)) {
        int r = target_check_permissions(target, permissions_needed(open->flags));
        return result_of(r < 0 ? r : -ENXIO);
    }
    if (S_ISCHR(type) && device_serves_only_its_opener(target->path)) {
        notice_once("the GPU at %s serves only the process that opens it, so it cannot be handed to a run; start the "
                    "program that needs it outside askfirst, as a server if the run is to use it",
                    target->path);
        return result_of(-EACCES);
    }

    Judged object;
    FileUse use = use_of(open, writes ? ACTION_WRITE : ACTION_READ);
    if (!access_file(open->files->access, open->call, use, target, &object))
        return open_refused(open, target);
    return open_judged(open, &object);
}

/* New files */

/* Reading the umask from /proc costs as much as the rest of the call. A caller that lies picks its own file's mode. */
static int adopt_umask(const Call *call) {
    bool is_from_shim = call->args[5] == ASKFIRST_MAY_PAUSE;
    bool has_umask = (call->args[4] & ~(guint64)ACCESSPERMS) == ASKFIRST_HAS_UMASK;
    if (!is_from_shim || !has_umask)
        return call_adopt_umask(call);

    umask(call->args[4] & ACCESSPERMS);
    return 0;
}

/* Finds the free name that the open would make, which may lie behind symlinks that lead nowhere. */
static Result find_free_entry(const Open *open, Target *entry) {
    bool is_exclusive = open->flags & O_EXCL;
    int r = resolve_entry(open->call, open->dirfd, open->path, entry);

    for (int links = 0; r == 0; links++) {
        if (entry->is_dots)
            return result_of(is_exclusive ? -EEXIST : -EISDIR);
        if (entry->ends_in_slash)
            return result_of(-EISDIR);
        if (entry->missing)
            return result_of(entry->missing == -ENOENT ? 0 : entry->missing);
        if (is_exclusive)
            return result_of(-EEXIST);

        /* Something has appeared since the path was found to lead nowhere. */
        if (!S_ISLNK(entry->st.st_mode) || (open->flags & O_NOFOLLOW))
            return result_again();

        if (links == PATH_MAX_LINKS)
            return result_of(-ELOOP);
        r = resolve_entry_link(open->call, entry);
        if (r == -ESTALE)
            return result_again();
    }
    return result_of(r);
}

/* Only a new file is ever made here: one that has appeared since the lookup was not judged. */
static int create(const Open *open, const Judged *entry) {
    g_auto(Edit) edit = edit_begin(open->files->recorder);
    saving_before(open->files, &edit, entry, LOSES_NOTHING);

    int fd = negative_errno(openat(entry->directory, entry->name, open->flags | O_EXCL | O_CLOEXEC, open->mode));
    if (fd >= 0)
        edit_opened(&edit, fd, open->flags);
    return fd;
}

static Result open_new(const Open *open) {
    g_auto(Target) target = TARGET_INIT;
    Result found = find_free_entry(open, &target);
    if (!result_succeeded(found))
        return found;

    Judged entry;
    if (!access_file(open->files->access, open->call, use_of(open, ACTION_WRITE), &target, &entry))
        return refuse_unless_doomed(&target, W_OK);

    int r = adopt_umask(open->call);
    if (r < 0)
        return result_of(r);
    if (entry.outcome.reason == REASON_DRAFT)
        return return_draft(open, &entry);

    int fd = create(open, &entry);
    if (fd == -EEXIST && !(open->flags & O_EXCL))
        return result_again();

    if (fd >= 0)
        entry_note_made(open->files, &entry);
    if (needs_secret_draft(open, &entry))
        return return_secret_draft(open, &entry, fd);
    return return_file(open, &entry, fd);
}

static Result open_unnamed(const Open *open, Target *target) {
    Judged directory;
    if (!access_file(open->files->access, open->call, (FileUse){.action = ACTION_MAKE_UNNAMED}, target, &directory))
        return refuse_unless_doomed(target, W_OK);

    int r = call_adopt_umask(open->call);
    if (r < 0)
        return result_of(r);

    int fd = negative_errno(openat(directory.fd, ".", open->flags | O_CLOEXEC, open->mode));
    if (fd >= 0 && directory.outcome.reason == REASON_NEW_SCRATCH)
        scratch_names_add(open->files->scratch_names, fd, "");
    return call_return_fd(open->call, fd, open->flags);
}

/* Either of those */

/* In a sealed run the broker opens every file that is read, so there it pays to pin a file by opening it. */
static bool can_pin_by_opening(const Open *open) {
    if (!(floor_lacks(open->files->floor) & LACKS_READ_FENCE))
        return false;
    if (open_flags_write(open->flags) || (open->flags & (O_CREAT | TMPFILE_BIT)))
        return false;
    return (open->flags & O_DIRECTORY) || open->files->opens_regular;
}

int open_lookup_flags(int open_flags) {
    int flags = 0;
    if (!(open_flags & O_NOFOLLOW))
        flags |= LOOKUP_FOLLOW;
    if (open_flags & O_DIRECTORY)
        flags |= LOOKUP_DIRECTORY;
    return flags;
}

static Result open_path(const Open *open) {
    int flags = open->flags;
    if ((flags & O_CREAT) && (flags & O_EXCL))
        return open_new(open);

    g_auto(Target) target = TARGET_INIT;
    Shortcut shortcut = SHORTCUT_NOT_TAKEN;
    if (can_pin_by_opening(open))
        shortcut = resolve_by_opening(open->call, open->files->floor, open->dirfd, open->path, flags, &target);
    if (shortcut == SHORTCUT_OPENED)
        return open_existing(open, &target);
    if (shortcut == SHORTCUT_FOUND_NOTHING)
        return result_of(-ENOENT);

    int r = resolve_object(open->call, open->dirfd, open->path, open_lookup_flags(flags), &target);
    if (r == 0 && (flags & TMPFILE_BIT))
        return open_unnamed(open, &target);
    if (r == 0)
        return open_existing(open, &target);

    /* With O_CREAT, a trailing slash is an error of its own, which the lookup of the entry finds. */
    bool is_entrys_error = r == -ENOENT || r == -ENOTDIR || g_str_has_suffix(open->path, "/");
    if ((flags & O_CREAT) && is_entrys_error)
        return open_new(open);
    return result_of(r);
}

/* Which of these flags go together depends on the kernel, and it says so before it looks at the path. */
static bool flags_are_invalid(int flags) {
    bool are_doubtful = (flags & TMPFILE_BIT) || ((flags & O_CREAT) && (flags & O_DIRECTORY));
    return are_doubtful && openat(-1, "", flags, 0) < 0 && errno == EINVAL;
}

Result open_at(const Files *files, Call *call, int dirfd, guint64 address, int flags, mode_t mode) {
    if (flags_are_invalid(flags))
        return result_of(-EINVAL);

    char path[PATH_MAX];
    int r = call_read_string(call, address, path, sizeof path);
    if (r < 0)
        return result_of(r);

    return open_path(&(Open){files, call, dirfd, path, flags, mode});
}

Result handle_open(const Files *files, Call *call) {
    return open_at(files, call, AT_FDCWD, call->args[0], (int)call->args[1], call->args[2]);
}

Result handle_openat(const Files *files, Call *call) {
    return open_at(files, call, (int)call->args[0], call->args[1], (int)call->args[2], call->args[3]);
}

Result handle_creat(const Files *files, Call *call) {
    return open_at(files, call, AT_FDCWD, call->args[0], O_CREAT | O_WRONLY | O_TRUNC, call->args[1]);
}

/* A lock that the caller has dropped by closing its file lasts until the broker has closed its own copy. */
Result handle_flock(const Files *files G_GNUC_UNUSED, Call *call G_GNUC_UNUSED) {
    call_await_handovers();
    return result_continue();
}
