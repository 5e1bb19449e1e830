#include "broker/fs/store_links.h"

#include "base/disk.h"

#include <stdio.h>
#include <sys/sendfile.h>

enum { COPY_CHUNK = 1 << 30 };

bool store_link_is(const Call *call, const Judged *file) {
    const Target *target = file->target;
    if (!S_ISREG(target->st.st_mode) || target->st.st_nlink < 2)
        return false;

    /* Only a rule for the project or a granted folder also lets the run replace the file. */
    const Rule *rule = file->outcome.rule;
    if (file->outcome.reason != REASON_RULE || rule->is_file || rule->unguarded)
        return false;

    g_autofree char *folder = g_path_get_dirname(target->path);
    g_auto(GStrv) names = g_strsplit(folder, "/", -1);
    for (char **name = names; *name; name++)
        if (guards_is_dependency_dir(policy_guards(call->pass.policy), *name))
            return true;
    return false;
}

static int copy(int from, int to, const struct stat *like) {
    ssize_t sent = 1;
    while (sent > 0)
        sent = sendfile(to, from, NULL, COPY_CHUNK);
    if (sent < 0)
        return -errno;

    if (fchmod(to, like->st_mode & ACCESSPERMS) < 0)
        return -errno;
    return negative_errno(futimens(to, (struct timespec[]){like->st_atim, like->st_mtim}));
}

static bool has_name(int folder, const Target *target) {
    struct stat st;
    if (fstatat(folder, target_name(target), &st, AT_SYMLINK_NOFOLLOW) < 0)
        return false;
    return st.st_dev == target->st.st_dev && st.st_ino == target->st.st_ino;
}

Result store_link_replace(Call *call, const Judged *file) {
    const Target *target = file->target;
    int r = target_check_permissions(target, W_OK);
    if (r < 0)
        return result_of(r);

    g_autofree char *parent = g_path_get_dirname(target->path);
    AUTO_FD int folder = path_pin(AT_FDCWD, parent, O_DIRECTORY, RESOLVE_NO_SYMLINKS);
    if (folder < 0)
        return result_of(-errno);

    AUTO_FD int from = judged_open(call, file, O_RDONLY);
    if (from < 0)
        return result_of(from);

    g_autofree char *temporary = g_strdup_printf(".askfirst-%08x", g_random_int());
    AUTO_FD int to = openat(folder, temporary, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0600);
    if (to < 0)
        return result_of(-errno);

    r = copy(from, to, &target->st);

    /* Another call may have put its copy there meanwhile, and be writing it. */
    if (r == 0 && has_name(folder, target))
        r = negative_errno(renameat(folder, temporary, folder, target_name(target)));
    unlinkat(folder, temporary, 0);

    if (r < 0)
        return result_of(r);
    return result_again();
}
