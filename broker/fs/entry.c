/* The calls that make or remove one name: mkdir, mknod, symlink, unlink and rmdir. */
#include "broker/fs/entry.h"

#include "base/places.h"
#include "broker/fs/saving.h"
#include "broker/judge/access.h"
#include "broker/judge/scratch.h"
#include "broker/kernel/floor.h"
#include "broker/trap/handlers.h"

#include <fcntl.h>

static int vacancy(const Target *entry) {
    return !entry->missing ? -EEXIST : entry->missing == -ENOENT ? 0 : entry->missing;
}

int entry_may_create(Call *call, const Target *entry, mode_t type) {
    int r = vacancy(entry) ?: g_str_has_suffix(entry->name, "/") ? -ENOENT : 0;
    r = r ?: access_unless_doomed(access_place(call, entry, type), entry->directory, W_OK);
    if (r == 0)
        saving_before(call, entry, LOSES_NOTHING);
    return r;
}

int entry_created(const Call *call, const Target *entry, int result) {
    if (result < 0)
        return -errno;
    scratch_claim(call->broker->scratch, entry);
    return 0;
}

static long make_directory(Call *call, int dirfd, guint64 path, mode_t mode) {
    g_auto(Target) entry = TARGET_INIT;
    SCOPED_READ_LOCK(&call->broker->paths);
    int r = resolve_entry_at(call, dirfd, path, &entry) ?: vacancy(&entry);
    /* ~/.cache and the like are too broad to ask for, and an empty one gives nothing away. */
    if (r == 0 && !places_is_container(entry.path, places_home()))
        r = access_unless_doomed(access_new_directory(call, &entry), entry.directory, W_OK);
    if (r == 0)
        saving_before(call, &entry, LOSES_NOTHING);
    return r ?: call_adopt_umask(call) ?: entry_created(call, &entry, mkdirat(entry.directory, entry.name, mode));
}

long handle_mkdir(Call *call) {
    return make_directory(call, AT_FDCWD, call->args[0], call->args[1]);
}

long handle_mkdirat(Call *call) {
    return make_directory(call, (int)call->args[0], call->args[1], call->args[2]);
}

static long make_node(Call *call, int dirfd, guint64 path, guint16 mode, guint32 device) {
    if (mknodat(-1, "", mode, 0) < 0 && (errno == EINVAL || errno == EPERM)) /* The type is checked first. */
        return -errno;
    g_auto(Target) entry = TARGET_INIT;
    SCOPED_READ_LOCK(&call->broker->paths);
    int r = resolve_entry_at(call, dirfd, path, &entry) ?: entry_may_create(call, &entry, mode) ?: call_adopt_umask(call);
    return r ?: entry_created(call, &entry, mknodat(entry.directory, entry.name, mode, device));
}

long handle_mknod(Call *call) {
    return make_node(call, AT_FDCWD, call->args[0], call->args[1], call->args[2]);
}

long handle_mknodat(Call *call) {
    return make_node(call, (int)call->args[0], call->args[1], call->args[2], call->args[3]);
}

static long make_symlink(Call *call, guint64 text_address, int dirfd, guint64 path) {
    char text[PATH_MAX];
    int r = call_read_string(call, text_address, text, sizeof text);
    if (r < 0 || !text[0])
        return r ?: -ENOENT;
    g_auto(Target) entry = TARGET_INIT;
    SCOPED_READ_LOCK(&call->broker->paths);
    r = resolve_entry_at(call, dirfd, path, &entry) ?: entry_may_create(call, &entry, S_IFLNK);
    return r ?: entry_created(call, &entry, symlinkat(text, entry.directory, entry.name));
}

long handle_symlink(Call *call) {
    return make_symlink(call, call->args[0], AT_FDCWD, call->args[1]);
}

long handle_symlinkat(Call *call) {
    return make_symlink(call, call->args[0], (int)call->args[1], call->args[2]);
}

static int may_remove(Call *call, const Target *entry, bool as_directory) {
    if (entry->is_dots || entry->missing)
        return entry->is_dots ? 0 : entry->missing;
    /* Only an empty directory can go, so no rule about what is below it matters. */
    int r = as_directory && S_ISDIR(entry->st.st_mode) && !floor_is_anchored(call->broker->floor, entry->path)
                ? access_new_directory(call, entry)
                : access_harmless(call, entry);
    if (CALL_IS_REFUSED(r) && S_ISDIR(entry->st.st_mode) != as_directory)
        return as_directory ? -ENOTDIR : -EISDIR;
    return access_unless_doomed(r, entry->directory, W_OK);
}

static long remove_entry(Call *call, int dirfd, guint64 path, int flags) {
    if (flags & ~AT_REMOVEDIR)
        return -EINVAL;
    g_auto(Target) entry = TARGET_INIT;
    SCOPED_READ_LOCK(&call->broker->paths);
    int r = resolve_entry_at(call, dirfd, path, &entry) ?: may_remove(call, &entry, flags);
    if (r != 0)
        return r;
    saving_before(call, &entry, LOSES_NAME);
    return saving_after(call, &entry, negative_errno(unlinkat(entry.directory, entry.name, flags)));
}

long handle_unlink(Call *call) {
    return remove_entry(call, AT_FDCWD, call->args[0], 0);
}

long handle_unlinkat(Call *call) {
    return remove_entry(call, (int)call->args[0], call->args[1], (int)call->args[2]);
}

long handle_rmdir(Call *call) {
    return remove_entry(call, AT_FDCWD, call->args[0], AT_REMOVEDIR);
}
