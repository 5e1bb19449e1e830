#include "broker/trap/processes.h"

#include "broker/kernel/kernel.h"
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
    if (!is_member || actor_relation(call_actor(call), pid) == RELATION_AGENT)
        return result_of(-EPERM);
    return result_continue();
}

Result handle_process(Processes *processes G_GNUC_UNUSED, Call *call) {
    return continue_if_inside(call, (pid_t)call->args[0]);
}

Result handle_prlimit(Processes *processes G_GNUC_UNUSED, Call *call) {
    bool changes_label = commands_are_enabled() && (int)call->args[1] == RLIMIT_LOCKS && call->args[2];
    if (changes_label)
        return result_of(-EPERM);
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

/* Landlock would refuse a signal to another command, so the broker sends that. */
static Result signal_process(const Call *call, pid_t pid, int signal) {
    Result result = continue_if_inside(call, pid);
    if (result.type != RESULT_CONTINUE || actor_relation(call_actor(call), pid) != RELATION_OTHER_COMMAND)
        return result;
    if (!call_is_live(call))
        return result_of(-ESRCH);
    return result_of_libc(kill(pid, signal));
}

static bool is_within_reach(pid_t pid, const void *actor) {
    return actor_relation(actor, pid) != RELATION_AGENT;
}

static bool is_other_command(pid_t pid, const void *actor) {
    return actor_relation(actor, pid) == RELATION_OTHER_COMMAND;
}

static bool is_own(pid_t pid, const void *actor) {
    return actor_relation(actor, pid) == RELATION_OWN;
}

/* A group may hold outsiders, the broker among them. What Landlock cannot sort out, the broker signals one by one. */
static Result signal_group(const Actor *actor, pid_t group, int signal) {
    if (kernel_landlock_abi() < ABI_SCOPES)
        return result_of(process_signal_some(group, signal, is_within_reach, actor) > 0 ? 0 : -ESRCH);
    if (actor->role == ROLE_AGENT)
        return result_continue();

    int others = process_signal_some(group, signal, is_other_command, actor);
    if (others > 0 && process_signal_some(group, 0, is_own, actor) == 0)
        return result_of(0);
    return result_continue();
}

Result handle_kill(Processes *processes G_GNUC_UNUSED, Call *call) {
    pid_t pid = (pid_t)call->args[0];
    int signal = (int)call->args[1];
    if (signal == 0)
        return result_of_libc(kill(pid, 0));
    if (pid > 0)
        return signal_process(call, pid, signal);
    if (signal < 0 || signal >= NSIG)
        return result_of(-EINVAL);

    pid_t group = group_of(call, pid);
    if (group < 0 || !call_is_live(call))
        return result_of(-ESRCH);
    return signal_group(call_actor(call), group, signal);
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
