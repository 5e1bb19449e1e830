/*
 * The calls that act on another process and that Landlock does not keep inside the run. They name it in a register,
 * which cannot change while the call waits, so the kernel can be left to carry them out.
 */
#include "broker/kernel/process.h"

#include "broker/call/call.h"
#include "broker/trap/handlers.h"

#include <linux/ioprio.h>
#include <signal.h>
#include <sys/resource.h>

/* Zero is the caller, and a negative number is the kernel's to refuse. */
static long only_inside(const Call *call, pid_t pid) {
    int r = pid <= 0 || pid == call->tid ? 1 : process_is_member(pid);
    return r > 0 ? CALL_CONTINUE : r ?: -EPERM;
}

long handle_process(Call *call) {
    return only_inside(call, (pid_t)call->args[0]);
}

long handle_setpriority(Call *call) {
    return (int)call->args[0] == PRIO_PROCESS ? only_inside(call, (pid_t)call->args[1]) : -EPERM;
}

long handle_ioprio_set(Call *call) {
    return (int)call->args[0] == IOPRIO_WHO_PROCESS ? only_inside(call, (pid_t)call->args[1]) : -EPERM;
}

long handle_set_owner(Call *call) {
    return (pid_t)call->args[2] < 0 ? -EPERM : only_inside(call, (pid_t)call->args[2]);
}

long handle_kill(Call *call) {
    pid_t pid = (pid_t)call->args[0];
    int signal = (int)call->args[1];
    if (pid > 0)
        return only_inside(call, pid);
    if (signal < 0 || signal >= NSIG)
        return -EINVAL;

    /* A group may hold outsiders, the broker among them. */
    pid_t group = pid == 0 ? getpgid(call->tid) : pid == -1 ? 0 : pid == INT_MIN ? -1 : -pid;
    return group >= 0 && call_is_live(call) && process_signal_members(group, signal) > 0 ? 0 : -ESRCH;
}

long handle_namespace(Call *call) {
    call->broker->wanted_namespace = true;
    return -EPERM;
}
