#include "broker/trap/processes.h"

#include "broker/kernel/process.h"

#include <linux/ioprio.h>
#include <signal.h>
#include <sys/pidfd.h>
#include <sys/resource.h>

enum { ALL_GROUPS = 0 };

static Result continue_if_inside(const Call *call, pid_t pid) {
    /* Zero is the caller, and a negative number is the kernel's to refuse. */
    if (pid <= 0 || pid == call->tid)
        return result_continue();

    int is_member = process_is_member(pid);
    if (is_member < 0)
        return result_of(is_member);
    return is_member ? result_continue() : result_of(-EPERM);
}

Result handle_process(Processes *processes G_GNUC_UNUSED, Call *call) {
    return continue_if_inside(call, (pid_t)call->args[0]);
}

/* Here and in the next two, a group or a user may hold outsiders. */
Result handle_setpriority(Processes *processes G_GNUC_UNUSED, Call *call) {
    if ((int)call->args[0] != PRIO_PROCESS)
        return result_of(-EPERM);
    return continue_if_inside(call, (pid_t)call->args[1]);
}

Result handle_ioprio_set(Processes *processes G_GNUC_UNUSED, Call *call) {
    if ((int)call->args[0] != IOPRIO_WHO_PROCESS)
        return result_of(-EPERM);
    return continue_if_inside(call, (pid_t)call->args[1]);
}

Result handle_set_owner(Processes *processes G_GNUC_UNUSED, Call *call) {
    pid_t owner = (pid_t)call->args[2];
    if (owner < 0)
        return result_of(-EPERM);
    return continue_if_inside(call, owner);
}

/* The process group that kill() means by a pid of 0 or less; negative if there is none. */
static pid_t group_of(const Call *call, pid_t pid) {
    if (pid == 0)
        return getpgid(call->tid);
    if (pid == -1)
        return ALL_GROUPS;
    return pid == INT_MIN ? -1 : -pid;
}

Result handle_kill(Processes *processes G_GNUC_UNUSED, Call *call) {
    pid_t pid = (pid_t)call->args[0];
    int signal = (int)call->args[1];
    if (signal == 0)
        return result_of_libc(kill(pid, 0));
    if (pid > 0)
        return continue_if_inside(call, pid);
    if (signal < 0 || signal >= NSIG)
        return result_of(-EINVAL);

    /* A group may hold outsiders, the broker among them, so the broker signals the run's members one by one. */
    pid_t group = group_of(call, pid);
    if (group < 0 || !call_is_live(call))
        return result_of(-ESRCH);
    return result_of(process_signal_members(group, signal) > 0 ? 0 : -ESRCH);
}

/* pidfd_send_signal with signal 0. Nothing is delivered, so the caller's siginfo does not matter. */
Result handle_pidfd_probe(Processes *processes G_GNUC_UNUSED, Call *call) {
    int fd = (int)call->args[0];
    if (fd < 0)
        return result_of(-EBADF);

    AUTO_FD int process = call_take_fd(call, fd);
    if (process < 0)
        return result_of(process);
    return result_of_libc(pidfd_send_signal(process, 0, NULL, (unsigned)call->args[3]));
}
