#include "broker/fs/draft_open.h"

#include "base/disk.h"
#include "broker/fs/draft_review.h"
#include "broker/fs/lingering.h"
#include "broker/report/notices.h"
#include "policy/rules/git.h"

#include <sys/mman.h>

/* How long it may take from the open of a draft until it is installed, if its content is known. */
#define TIME_TO_INSTALL (100 * G_TIME_SPAN_MILLISECOND)

/*
 * git notes in its index what fstat says of the file that it has just written. If the installed file differed, the next
 * step of a rebase would take it for a local change. So git's draft is the very inode that gets the name, and it is
 * begun only where the link, which sets the time of change, will fall into the same second.
 */
static int create_for_git(const Judged *entry, mode_t mode) {
    gint64 left = G_TIME_SPAN_SECOND - g_get_real_time() % G_TIME_SPAN_SECOND;
    if (left < TIME_TO_INSTALL)
        g_usleep(left + TIME_TO_INSTALL / 10);

    return openat(entry->directory, ".", O_TMPFILE | O_RDWR | O_CLOEXEC, mode);
}

static mode_t current_umask(void) {
    mode_t mask = umask(0);
    umask(mask);
    return mask;
}

/* What the file would hold just after the open. Without O_TRUNC, that may be the content of an earlier draft. */
static Version first_version(const Files *files, const Judged *file, int flags, mode_t mode) {
    const Target *target = file->target;
    Version version = drafts_waiting_version(files->access->sources.drafts, target->path);
    if (!version.content && target->missing)
        version = (Version){g_bytes_new("", 0), mode & ~current_umask()};
    else if (!version.content)
        version = version_of_fd(file->fd);

    if (flags & O_TRUNC) {
        version_clear(&version);
        version.content = g_bytes_new("", 0);
    }
    return version;
}

static int create_file(const Judged *file, const Version *first, Draft *draft) {
    bool is_for_git = draft->author.program && git_is_program(draft->author.program);
    AUTO_FD int fd = is_for_git && file->target->missing ? create_for_git(file, S_IRUSR | S_IWUSR) : -1;
    draft->is_on_disk = fd >= 0;
    if (draft->is_on_disk)
        lingering_note_name(file->target->path);
    else
        fd = memfd_create("askfirst-draft", MFD_CLOEXEC);
    if (fd < 0)
        return -errno;

    int r = version_write(first, fd);
    if (r < 0)
        return r;

    draft->fd = open(path_of_fd(fd).text, O_RDONLY | O_CLOEXEC);
    return negative_errno(draft->fd);
}

/* An open that the kernel would refuse gets no draft. */
static int check_open(const Files *files, const Judged *file, int flags) {
    if ((flags & O_EXCL) && drafts_are_met(files->access->sources.drafts, MEETING_PATH, file->target->path))
        return -EEXIST;
    return target_check_permissions(file->target, W_OK);
}

int draft_open(const Files *files, const Call *call, const Judged *file, int flags, mode_t mode) {
    int r = check_open(files, file, flags);
    if (r < 0)
        return r;

    g_auto(Version) first = first_version(files, file, flags, mode);
    if (!first.content)
        return -EACCES;

    g_autoptr(Draft) draft = g_new0(Draft, 1);
    *draft = (Draft){
        .path = g_strdup(file->target->path),
        .spelled = g_strdup(file->target->spelled),
        .author = call_author(call),
        .fd = -1,
    };
    if (!file->target->missing)
        draft->found = version_of_fd(file->fd);

    r = create_file(file, &first, draft);
    if (r < 0)
        return r;

    if (draft_has_writer(draft))
        notice_once(
            "guarded files will change only when the run ends, since file leases are off; set fs.leases-enable=1");

    int kept_flags = flags & ~(O_CREAT | O_EXCL | O_NOFOLLOW | O_TRUNC | O_DIRECT);
    AUTO_FD int fd = fd_reopen(call->listener, draft->fd, kept_flags);
    if (fd < 0)
        return fd;
    if (fchmod(fd, first.mode & ACCESSPERMS) < 0)
        return -errno;

    drafts_add(files->access->sources.drafts, g_steal_pointer(&draft));
    draft_review_wake(files->review);
    return fd_steal(&fd);
}
