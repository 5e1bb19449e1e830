#include "broker/call/tracee.h"

#include "broker/kernel/locks.h"

#include <elf.h>
#include <sys/ptrace.h>
#include <sys/uio.h>
#include <sys/user.h>
#include <sys/wait.h>

typedef struct user_regs_struct Registers;

struct Tracee {
    pid_t tid;
    Registers paused; /* as they were when the thread first stopped, about to repeat its call */
    gint64 deadline;
};

enum { SYSCALL_STOP = SIGTRAP | 0x80, QUICK_LOOKS = 200, LOOK_INTERVAL_US = 200 };

#define PATIENCE (10 * G_TIME_SPAN_SECOND)

#if defined(__x86_64__)

enum { SYSCALL_INSTRUCTION_SIZE = 2 };

/* An orig_rax of -1 keeps the kernel from restarting the paused call by itself. */
static void set_call(Registers *registers, long number, const guint64 args[static 6]) {
    registers->rip -= SYSCALL_INSTRUCTION_SIZE;
    registers->orig_rax = -1;
    registers->rax = number;
    registers->rdi = args[0];
    registers->rsi = args[1];
    registers->rdx = args[2];
    registers->r10 = args[3];
    registers->r8 = args[4];
    registers->r9 = args[5];
}

static void set_result(Registers *registers, long result) {
    registers->orig_rax = -1;
    registers->rax = result;
}

static long get_result(const Registers *registers) {
    return (long)registers->rax;
}

#else

enum { SYSCALL_INSTRUCTION_SIZE = 4 };

/* Here the kernel has already stepped back to the instruction of the call. */
static void set_call(Registers *registers, long number, const guint64 args[static 6]) {
    registers->regs[8] = number;
    for (int i = 0; i < 6; i++)
        registers->regs[i] = args[i];
}

static void set_result(Registers *registers, long result) {
    registers->pc += SYSCALL_INSTRUCTION_SIZE;
    registers->regs[0] = result;
}

static long get_result(const Registers *registers) {
    return (long)registers->regs[0];
}

#endif

/* `request` is PTRACE_GETREGSET or PTRACE_SETREGSET. */
static bool move_registers(pid_t tid, int request, Registers *registers) {
    struct iovec set = {registers, sizeof *registers};
    return ptrace(request, tid, NT_PRSTATUS, &set) == 0;
}

/*
 * Returns the status of the stop, or -1. A thread that died instead is left for the main loop to reap.
 *
 * The main loop waits for the lock meanwhile, and another thread could change this one's code so that it never stops.
 * So the wait has an end. The thread cannot be given its own registers back then, and is killed.
 */
static int await_stop(const Tracee *tracee) {
    for (int looks = 0; g_get_monotonic_time() < tracee->deadline; looks++) {
        siginfo_t stop = {0};
        if (waitid(P_PID, tracee->tid, &stop, WSTOPPED | WEXITED | WNOWAIT | WNOHANG | __WALL) < 0)
            return -1;
        if (stop.si_pid != 0)
            return stop.si_code == CLD_TRAPPED ? stop.si_status : -1;

        if (looks < QUICK_LOOKS)
            g_thread_yield();
        else
            g_usleep(LOOK_INTERVAL_US);
    }

    kill(tracee->tid, SIGKILL);
    return -1;
}

/* Lets the thread run until it enters or leaves a call. SIGSTOP cannot be blocked; it takes hold at the detach. */
static bool run_to_call_stop(const Tracee *tracee) {
    long signal = 0;
    for (;;) {
        if (ptrace(PTRACE_SYSCALL, tracee->tid, 0, signal) < 0)
            return false;

        int status = await_stop(tracee);
        if (status < 0)
            return false;
        if (status == SYSCALL_STOP)
            return true;

        bool is_event = status >> 8;
        signal = is_event ? 0 : status;
    }
}

long tracee_call(Tracee *tracee, long number, const guint64 args[static 6]) {
    Registers registers = tracee->paused;
    set_call(&registers, number, args);
    if (!move_registers(tracee->tid, PTRACE_SETREGSET, &registers))
        return -ESRCH;

    /* The thread stops on its way in, and again on its way out. */
    for (int stops = 0; stops < 2; stops++)
        if (!run_to_call_stop(tracee))
            return -ESRCH;

    if (!move_registers(tracee->tid, PTRACE_GETREGSET, &registers))
        return -ESRCH;
    return get_result(&registers);
}

int tracee_write(const Tracee *tracee, guint64 address, const void *data, size_t size) {
    struct iovec here = {(void *)data, size};
    struct iovec there = {(void *)(guintptr)address, size};
    return process_vm_writev(tracee->tid, &here, 1, &there, 1, 0) == (ssize_t)size ? 0 : -EFAULT;
}

/* A request fails only if the thread has been killed, and then nothing is left to put right. */
static void work_in_stopped(Tracee *tracee, TraceeWork *work, void *data) {
    pid_t tid = tracee->tid;
    guint64 blocked = 0;
    if (!move_registers(tid, PTRACE_GETREGSET, &tracee->paused))
        return;
    if (ptrace(PTRACE_GETSIGMASK, tid, sizeof blocked, &blocked) < 0)
        return;

    /* No handler may run while the registers are not the program's own. */
    guint64 all = G_MAXUINT64;
    ptrace(PTRACE_SETSIGMASK, tid, sizeof all, &all);

    long result = work(tracee, data);

    set_result(&tracee->paused, result);
    move_registers(tid, PTRACE_SETREGSET, &tracee->paused);
    ptrace(PTRACE_SETSIGMASK, tid, sizeof blocked, &blocked);
}

bool tracee_answer(Call *call, TraceeWork *work, void *data) {
    HOLD_LOCK(&children_lock);
    if (!call_is_live(call))
        return true;
    if (ptrace(PTRACE_SEIZE, call->tid, 0, PTRACE_O_TRACESYSGOOD) < 0)
        return false;

    ptrace(PTRACE_INTERRUPT, call->tid, 0, 0);
    call_answer(call, -ERESTARTNOINTR);

    Tracee tracee = {.tid = call->tid, .deadline = g_get_monotonic_time() + PATIENCE};
    if (await_stop(&tracee) < 0)
        return true;

    work_in_stopped(&tracee, work, data);
    ptrace(PTRACE_DETACH, call->tid, 0, 0);
    return true;
}
