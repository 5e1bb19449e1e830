#include "broker/fs/secret_write.h"

#include "base/disk.h"
#include "broker/fs/masks.h"
#include "broker/fs/saving.h"
#include "protocol/wording/words.h"

#include <sys/mman.h>

int secret_write_open(const Files *files, const Call *call, const Judged *judged, int file, int flags) {
    g_autoptr(Draft) draft = g_new0(Draft, 1);
    *draft = (Draft){.path = g_strdup(judged->target->path), .fd = -1, .secret = g_new0(SecretDraft, 1)};
    SecretDraft *secret = draft->secret;
    *secret = (SecretDraft){file, version_of_fd(file), flags, judged->target->missing != 0};
    if (!secret->before.content)
        return -EACCES;
    if (!drafts_have_room(files->access->sources.drafts))
        return -ENFILE;

    AUTO_FD int memory = memfd_create("askfirst-draft", MFD_CLOEXEC);
    if (memory < 0)
        return -errno;

    int r = flags & O_TRUNC ? 0 : version_write(&secret->before, memory);
    if (r < 0)
        return r;

    draft->fd = open(path_of_fd(memory).text, O_RDONLY | O_CLOEXEC);
    if (draft->fd < 0)
        return -errno;

    AUTO_FD int fd = fd_reopen(call->listener, memory, flags & ~(O_CREAT | O_EXCL | O_NOFOLLOW | O_TRUNC | O_DIRECT));
    if (fd < 0)
        return fd;
    if (fchmod(fd, secret->before.mode & ACCESSPERMS) < 0)
        return -errno;

    drafts_add(files->access->sources.drafts, g_steal_pointer(&draft));
    return fd_steal(&fd);
}

/* The file may have grown meanwhile, so an append must not write all of it anew. */
static bool only_appends(const SecretDraft *secret, GBytes *written) {
    if (!written || (secret->flags & O_TRUNC) || !(secret->flags & O_APPEND))
        return false;

    size_t size = g_bytes_get_size(secret->before.content);
    if (g_bytes_get_size(written) < size)
        return false;

    g_autoptr(GBytes) start = g_bytes_new_from_bytes(written, 0, size);
    return g_bytes_equal(start, secret->before.content);
}

static int append(const Files *files, const Draft *draft) {
    GBytes *written = draft->version.content;
    size_t start = g_bytes_get_size(draft->secret->before.content);
    g_autoptr(GBytes) added = g_bytes_new_from_bytes(written, start, g_bytes_get_size(written) - start);
    g_autoptr(GBytes) real = masks_unmask(files->masks, draft->path, added);
    if (!real)
        return 0;

    size_t size;
    const char *bytes = g_bytes_get_data(real, &size);
    for (size_t done = 0; done < size;) {
        ssize_t count = write(draft->secret->file, bytes + done, size - done);
        if (count < 0)
            return -errno;
        done += count;
    }
    return 0;
}

static int rewrite(const Files *files, const Draft *draft) {
    const SecretDraft *secret = draft->secret;
    GBytes *written = draft->version.content;
    if (written && g_bytes_equal(written, secret->before.content) && !(secret->flags & O_TRUNC))
        return 0;

    g_auto(Version) now = version_of_fd(secret->file);
    if (!now.content || !g_bytes_equal(now.content, secret->before.content)) {
        words_say("%s was changed while the run was writing it, so the run's version is dropped", draft->path);
        return 0;
    }

    /* Where the run has removed the file first, a refusal brings it back. */
    g_auto(Version) real = {masks_unmask(files->masks, draft->path, written), 0};
    if (!real.content && secret->is_new)
        real.content = masks_last_content(files->masks, draft->path);
    if (!real.content)
        return 0;

    if (fcntl(secret->file, F_SETFL, 0) < 0)
        return -errno;

    /* On a full disk, the old content still fits. */
    int r = version_write(&real, secret->file);
    if (r < 0)
        version_write(&secret->before, secret->file);
    return r;
}

void secret_write_finish(const Files *files, const Draft *draft) {
    const SecretDraft *secret = draft->secret;
    int r = only_appends(secret, draft->version.content) ? append(files, draft) : rewrite(files, draft);

    mode_t mode = draft->version.mode & ACCESSPERMS;
    if (r == 0 && draft->version.content && mode != (secret->before.mode & ACCESSPERMS))
        r = negative_errno(fchmod(secret->file, mode));
    if (r < 0)
        words_say("%s cannot be written: %s", draft->path, g_strerror(-r));
}

static void bring_back(const Files *files, const Judged *entry) {
    g_auto(Version) last = {masks_last_content(files->masks, entry->target->path), S_IFREG | S_IRUSR | S_IWUSR};
    if (!last.content)
        return;

    g_auto(Edit) edit = edit_begin(files->recorder);
    saving_before(files, &edit, entry, LOSES_NOTHING);
    version_create(&last, entry->directory, entry->name);
}

int secret_write_check_arrival(const Files *files, const Judged *from, const Judged *to, Version *real) {
    if (!S_ISREG(target_type(from->target)) || !masks_remember(files->masks, to->target->path))
        return 0;

    g_auto(Version) written = judged_version(from);
    g_autoptr(GBytes) content = masks_unmask(files->masks, to->target->path, written.content);
    if (!content && to->target->missing)
        bring_back(files, to);
    if (!content)
        return -EACCES;

    if (!g_bytes_equal(content, written.content))
        *real = (Version){g_steal_pointer(&content), written.mode};
    return 0;
}
