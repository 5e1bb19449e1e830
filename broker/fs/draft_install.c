#include "broker/fs/draft_install.h"

#include "base/disk.h"
#include "broker/call/resolve.h"
#include "broker/fs/saving.h"
#include "broker/fs/store_links.h"
#include "protocol/wording/words.h"

#include <string.h>

/* cp -p and tar set a file's time through its descriptor. */
static void copy_times(const Draft *draft, const Judged *entry) {
    struct stat st;
    if (fstat(draft->fd, &st) == 0)
        utimensat(entry->directory, entry->name, (struct timespec[]){st.st_atim, st.st_mtim}, AT_SYMLINK_NOFOLLOW);
}

static int overwrite(const Judged *entry, const Version *version) {
    if (!S_ISREG(entry->target->st.st_mode))
        return -EEXIST;

    AUTO_FD int fd = openat(entry->directory, entry->name, O_WRONLY | O_NOFOLLOW | O_NONBLOCK | O_CLOEXEC);
    if (fd < 0)
        return -errno;

    /* On a full disk, the old content still fits. */
    g_auto(Version) old = version_of_fd(fd);
    int r = version_write(version, fd);
    if (r < 0 && old.content)
        version_write(&old, fd);

    if (r < 0 || (entry->target->st.st_mode & ACCESSPERMS) == (version->mode & ACCESSPERMS))
        return r;
    return negative_errno(fchmod(fd, version->mode & ACCESSPERMS));
}

static bool still_holds_its_version(const Draft *draft) {
    if (draft_has_writer(draft))
        return false;

    g_auto(Version) now = version_of_fd(draft->fd);
    return now.content && now.mode == draft->version.mode && g_bytes_equal(now.content, draft->version.content);
}

/* A new writer of a draft on the disk would be judged by the draft's path, on which this thread has the claim. */
static int put_in_place(const Files *files, const Judged *entry, const Draft *draft) {
    g_auto(Edit) edit = edit_begin(files->recorder);
    saving_before(files, &edit, entry, LOSES_CONTENT);

    if (entry->target->missing && draft->is_on_disk && still_holds_its_version(draft))
        return negative_errno(
            linkat(AT_FDCWD, path_of_fd(draft->fd).text, entry->directory, entry->name, AT_SYMLINK_FOLLOW));

    int r = entry->target->missing ? version_create(&draft->version, entry->directory, entry->name)
                                   : overwrite(entry, &draft->version);
    if (r == 0)
        copy_times(draft, entry);
    return r;
}

/* A file that was so large at the open would have got no draft. */
static bool has_outgrown_drafts(const Draft *draft) {
    struct stat st;
    return !draft->is_renamed && lstat(draft->path, &st) == 0 && S_ISREG(st.st_mode) && st.st_size > MAX_VERSION_SIZE;
}

static bool is_overtaken(const Files *files, const Draft *draft) {
    g_auto(Version) now = version_of_entry(AT_FDCWD, draft->path);
    if (!now.content)
        return has_outgrown_drafts(draft);
    return draft_is_overtaken(files->access->sources.drafts, draft, now.content);
}

/* The user may have saved the file since the run opened it, and their work is never overwritten. */
static bool gives_way(const Files *files, const Draft *draft) {
    if (!is_overtaken(files, draft))
        return false;

    bool was_written = !draft->found.content || !g_bytes_equal(draft->found.content, draft->version.content);
    if (was_written)
        words_say("%s was changed by someone else after the run opened it, and stays so; write it again", draft->path);
    return true;
}

static Result try_to_install(const Files *files, Call *call, const Draft *draft) {
    if (!claims_take(files->access->claims, call, draft->path, CLAIM_EXCLUSIVE))
        return result_refused();
    if (gives_way(files, draft))
        return result_of(0);

    g_auto(Target) target = TARGET_INIT;
    int r = resolve_entry(call, AT_FDCWD, draft->path, &target);
    if (r < 0)
        return result_of(r);
    if (!target.spelled)
        target.spelled = g_strdup(draft->spelled);

    Judged entry;
    if (!access_file(files->access, call, (FileUse){.action = ACTION_WRITE, .draft = &draft->version}, &target, &entry))
        return result_refused();

    /* Here the judge has seen no content. That is so only where the path has come to mean one of git's link files. */
    if (entry.outcome.reason == REASON_DEFERRED_CONTENT)
        return result_of(-EACCES);

    if (!target.missing && store_link_is(files, &entry)) {
        Result replaced = store_link_replace(files, &entry);
        if (replaced.type != RESULT_AGAIN)
            return replaced;
    }

    r = put_in_place(files, &entry, draft);
    if (r == 0)
        drafts_note_installed(files->access->sources.drafts, draft);
    return result_of(r);
}

static Result install_under_claim(const Files *files, Call *call, const Draft *draft) {
    Claims *claims = files->access->claims;
    for (;;) {
        claims_begin_pass(claims, call);
        Result result = try_to_install(files, call, draft);
        claims_end_pass(claims, call);

        g_autofree char *contested = g_steal_pointer(&call->pass.contested_path);
        if (!contested)
            return result;
        claims_await(claims, contested);
    }
}

bool draft_install(const Files *files, Call *call, const Draft *draft) {
    Result result = draft->version.content ? install_under_claim(files, call, draft) : result_of(-EFBIG);
    if (result.type == RESULT_REFUSED)
        return false;
    if (result.value >= 0)
        return true;

    draft_restore_removed(files, draft->path);
    if (draft->version.content)
        words_say("%s keeps its old content, since it cannot be written: %s", draft->path,
                  g_strerror((int)-result.value));
    else
        words_say("%s keeps its old content, since the new one is unreadable or over %d MiB; to write it all the same, "
                  "grant write of that file first",
                  draft->path, MAX_VERSION_SIZE >> 20);
    return true;
}

/* This takes back a removal, and is no access of the run's. So it holds even where the path was just denied. */
bool draft_restore_removed(const Files *files, const char *path) {
    g_auto(Version) removed = known_removed(files->access->sources.known, path);
    if (!removed.content)
        return false;

    g_autofree char *folder = g_path_get_dirname(path);
    AUTO_FD int directory = path_pin(AT_FDCWD, folder, O_DIRECTORY, RESOLVE_NO_SYMLINKS);
    const char *name = strrchr(path, '/') + 1;
    if (directory < 0 || faccessat(directory, name, F_OK, AT_SYMLINK_NOFOLLOW) == 0)
        return false;

    g_auto(Edit) edit = edit_begin(files->recorder);
    edit_touch(&edit, path, directory, name, LOSES_NOTHING);
    return version_create(&removed, directory, name) == 0;
}
