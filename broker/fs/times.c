/* The calls that change a file's times. In each, a null address for the times means now. */
#include "broker/fs/change.h"

#include "base/disk.h"

#include <sys/time.h>
#include <utime.h>

static Result change_times(const Files *files, Call *call, FileArgument argument, const struct timespec *times) {
    /* A null path means the descriptor itself. */
    if (!argument.path && argument.dirfd != AT_FDCWD) {
        if (argument.at_flags)
            return result_of(-EINVAL);
        argument.is_by_fd = true;
    }

    g_auto(Target) target = TARGET_INIT;
    Judged file;
    g_auto(Edit) edit = edit_begin(files->recorder);
    Result prepared = change_prepare(files, call, argument, &target, &file, &edit);
    if (!result_succeeded(prepared))
        return prepared;

    if (argument.is_by_fd)
        return result_of_libc(futimens(file.fd, times));
    return result_of_libc(utimensat(AT_FDCWD, path_of_fd(file.fd).text, times, 0));
}

Result handle_utime(const Files *files, Call *call) {
    FileArgument argument = file_by_path(call->args[0]);
    if (!call->args[1])
        return change_times(files, call, argument, NULL);

    struct utimbuf given;
    int r = call_read(call, call->args[1], &given, sizeof given);
    if (r < 0)
        return result_of(r);

    struct timespec times[] = {{.tv_sec = given.actime}, {.tv_sec = given.modtime}};
    return change_times(files, call, argument, times);
}

static Result change_times_in_microseconds(const Files *files, Call *call, FileArgument argument, guint64 address) {
    if (!address)
        return change_times(files, call, argument, NULL);

    struct timeval given[2];
    int r = call_read(call, address, given, sizeof given);
    if (r < 0)
        return result_of(r);

    struct timespec times[2];
    for (int i = 0; i < 2; i++) {
        if (given[i].tv_usec < 0 || given[i].tv_usec >= G_USEC_PER_SEC)
            return result_of(-EINVAL);
        TIMEVAL_TO_TIMESPEC(&given[i], &times[i]);
    }
    return change_times(files, call, argument, times);
}

Result handle_utimes(const Files *files, Call *call) {
    return change_times_in_microseconds(files, call, file_by_path(call->args[0]), call->args[1]);
}

Result handle_futimesat(const Files *files, Call *call) {
    return change_times_in_microseconds(files, call, file_at(call->args[0], call->args[1], 0), call->args[2]);
}

Result handle_utimensat(const Files *files, Call *call) {
    FileArgument argument = file_at(call->args[0], call->args[1], call->args[3]);
    if (!call->args[2])
        return change_times(files, call, argument, NULL);

    struct timespec times[2];
    int r = call_read(call, call->args[2], times, sizeof times);
    if (r < 0)
        return result_of(r);

    /* With nothing to change, the kernel does not even look at the path. */
    if (times[0].tv_nsec == UTIME_OMIT && times[1].tv_nsec == UTIME_OMIT)
        return result_of(0);
    return change_times(files, call, argument, times);
}
