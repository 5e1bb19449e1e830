#include "broker/exec/restart.h"

#include "broker/kernel/locks.h"
#include "broker/report/notices.h"

#include <elf.h>
#include <fcntl.h>
#include <sys/ptrace.h>
#include <sys/syscall.h>
#include <sys/uio.h>
#include <sys/user.h>
#include <sys/wait.h>

static void set_call(struct user_regs_struct *registers, const guint64 *arguments) {
#if defined(__x86_64__)
    registers->orig_rax = SYS_execveat;
    registers->rdi = arguments[0];
    registers->rsi = arguments[1];
    registers->rdx = arguments[2];
    registers->r10 = arguments[3];
    registers->r8 = arguments[4];
#elif defined(__aarch64__)
    registers->regs[8] = SYS_execveat;
    for (int i = 0; i < 5; i++)
        registers->regs[i] = arguments[i];
#else
#error "askfirst runs on x86-64 and aarch64"
#endif
}

/* If the registers cannot be changed, the original call is made again, and is judged again. */
static void change_registers(pid_t tid, const guint64 *arguments) {
    struct user_regs_struct registers;
    struct iovec set = {&registers, sizeof registers};
    if (ptrace(PTRACE_GETREGSET, tid, NT_PRSTATUS, &set) < 0)
        return;

    set_call(&registers, arguments);
    ptrace(PTRACE_SETREGSET, tid, NT_PRSTATUS, &set);
}

/* A thread that died instead is left for the main loop to reap. */
static bool await_stop(pid_t tid) {
    siginfo_t stop;
    if (waitid(P_PID, tid, &stop, WSTOPPED | WEXITED | WNOWAIT | __WALL) < 0)
        return false;
    return stop.si_code == CLD_TRAPPED;
}

/* False, with nothing done, if a debugger inside the run is attached already. */
static bool restart_in_tracee(Call *call, int image, guint64 empty, guint64 argv, guint64 envp) {
    HOLD_LOCK(&children_lock);
    if (!call_is_live(call))
        return true;
    if (ptrace(PTRACE_SEIZE, call->tid, 0, 0) < 0)
        return false;

    /* From here the thread has to stop before it can be let go, whatever the answer is. */
    int fd = call_add_fd(call, image);
    ptrace(PTRACE_INTERRUPT, call->tid, 0, 0);
    call_answer(call, fd < 0 ? fd : -ERESTARTNOINTR);
    if (!await_stop(call->tid))
        return true;

    if (fd >= 0)
        change_registers(call->tid, (guint64[]){fd, empty, argv, envp, AT_EMPTY_PATH});
    ptrace(PTRACE_DETACH, call->tid, 0, 0);
    return true;
}

Result restart_as_exec(Call *call, int image, guint64 empty, guint64 argv, guint64 envp) {
    if (restart_in_tracee(call, image, empty, argv, envp))
        return result_answered();

    if (commands_are_enabled() && call_actor(call)->role == ROLE_AGENT) {
        notice_once("an agent cannot start a command while it is traced, or where ptrace is refused; allow that call, "
                    "or put commands = false under [profile] in the agent's profile");
        return result_of(-EACCES);
    }

    notice_once("a debugger cannot start a program that was allowed during this run; allow it for good with askfirst "
                "grant AGENT exec FOLDER, and start the run again");
    return result_of(-EACCES);
}
