#include "broker/fs/change.h"

#include "broker/call/resolve.h"
#include "broker/fs/saving.h"

int change_resolve(Call *call, FileArgument file, Target *target) {
    if (file.is_by_fd)
        return resolve_open_file(call, file.dirfd, target);

    int flags = resolve_flags(file.at_flags);
    if (flags < 0)
        return flags;
    return resolve_object_at(call, file.dirfd, file.path, flags, target);
}

static Result judge_use(const Files *files, Call *call, const mode_t *new_mode, Target *target, Judged *judged) {
    FileUse use = {.action = ACTION_SET_ATTRIBUTES, .new_mode = new_mode};
    if (access_file(files->access, call, use, target, judged))
        return result_of(0);

    /* Nothing can be changed about another user's file that cannot be written either. */
    if (target->st.st_uid != geteuid() && target_check_permissions(target, W_OK) < 0)
        return result_of(-EPERM);
    return result_refused();
}

Result change_judge(const Files *files, Call *call, Target *target, Judged *judged) {
    return judge_use(files, call, NULL, target, judged);
}

Result change_prepare(const Files *files, Call *call, FileArgument file, Target *target, Judged *judged, Edit *edit) {
    int r = change_resolve(call, file, target);
    if (r < 0)
        return result_of(r);

    Result allowed = judge_use(files, call, file.new_mode, target, judged);
    if (result_succeeded(allowed))
        saving_before(files, edit, judged, LOSES_NOTHING);
    return allowed;
}
