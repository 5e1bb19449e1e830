#include "broker/fs/git_config.h"

#include "base/path.h"
#include "base/tree.h"
#include "broker/fs/saving.h"
#include "broker/judge/access.h"
#include "policy/rules/git.h"
#include "policy/scan/gitconfig.h"

#include <fcntl.h>
#include <stdio.h>
#include <string.h>

/* The run may still hold the lock file open, so the guarded name goes to a copy of the bytes that were checked. */
static int install_copy(const Target *from, const Target *to, GBytes *content) {
    size_t size;
    const void *bytes = g_bytes_get_data(content, &size);
    if (unlinkat(from->directory, from->name, 0) < 0)
        return -errno;
    g_autofree char *name = g_strdup_printf("askfirst-%08x", g_random_int()); /* a name that is guarded too */
    AUTO_FD int copy = openat(to->directory, name, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0600);
    if (copy < 0)
        return -errno;
    errno = ENOSPC;
    if (write(copy, bytes, size) == (ssize_t)size && fchmod(copy, from->st.st_mode & ACCESSPERMS) == 0 &&
        renameat(to->directory, name, to->directory, to->name) == 0)
        return 0;
    int r = -errno;
    unlinkat(to->directory, name, 0);
    return r;
}

int git_replace_config(Call *call, const Target *from, const Target *to) {
    g_autofree char *lock = g_strconcat(to->path, ".lock", NULL);
    if (!git_is_config(to->path, call->broker->setup->git_dir) || !g_str_equal(from->path, lock))
        return CALL_QUESTION;
    int r = access_harmless(call, from) ?: access_harmless(call, to);
    if (r < 0)
        return r;
    g_autoptr(GBytes) after = tree_read_file(from->directory, from->name, O_NOFOLLOW, GITCONFIG_MAX_SIZE);
    g_autoptr(GBytes) before =
        to->missing ? g_bytes_new("", 0) : tree_read_file(to->directory, to->name, O_NOFOLLOW, GITCONFIG_MAX_SIZE);
    g_autofree char *directory = g_path_get_dirname(to->path);
    if (!before || !after || !gitconfig_change_is_inert(policy_guards(call_policy(call)), directory, before, after))
        return CALL_QUESTION;
    saving_before(call, from, LOSES_NAME);
    saving_before(call, to, LOSES_NAME);
    return saving_after(call, to, install_copy(from, to, after));
}
