/* System calls that the shim makes itself, since libc has no way to put a mark in the sixth argument. */
#pragma once

#include <stddef.h>
#include <sys/syscall.h>

typedef struct {
    long number;
    long args[5];
    unsigned long mark; /* the sixth argument */

    /* These tell a handler of cancellation how far the call has come. */
    unsigned long return_address; /* of the instruction at which the kernel returns */
    long result;                  /* stored by that instruction */
} SystemCall;

#define OFFSET_OPERAND(member) [member] "i"(offsetof(SystemCall, member))

/*
 * Makes the call, and returns its result or a negative errno. It is no cancellation point. The mark's register is
 * cleared afterwards, or libc's next call would carry the mark.
 *
 * The enum has the DWARF numbers of two registers: the one with the kernel's result, and one that points to the
 * SystemCall meanwhile.
 */
#if defined(__x86_64__)

enum { REGISTER_OF_RESULT = 0 /* rax */, REGISTER_OF_CALL = 3 /* rbx */ };

static inline long system_call(SystemCall *call) {
    long rax = call->number;
    register long r10 __asm__("r10") = call->args[3];
    register long r8 __asm__("r8") = call->args[4];

    __asm__ volatile("lea 1f(%%rip), %%r9\n"
                     "mov %%r9, %c[return_address](%%rbx)\n"
                     "mov %c[mark](%%rbx), %%r9\n"
                     "syscall\n"
                     "1: mov %%rax, %c[result](%%rbx)\n"
                     "xor %%r9d, %%r9d"
                     : "+a"(rax)
                     : "D"(call->args[0]), "S"(call->args[1]), "d"(call->args[2]), "r"(r10), "r"(r8), "b"(call),
                       OFFSET_OPERAND(mark), OFFSET_OPERAND(return_address), OFFSET_OPERAND(result)
                     : "rcx", "r9", "r11", "memory", "cc");
    return rax;
}

#else

enum { REGISTER_OF_RESULT = 0 /* x0 */, REGISTER_OF_CALL = 19 /* x19 */ };

static inline long system_call(SystemCall *call) {
    register long x8 __asm__("x8") = call->number;
    register long x0 __asm__("x0") = call->args[0];
    register long x1 __asm__("x1") = call->args[1];
    register long x2 __asm__("x2") = call->args[2];
    register long x3 __asm__("x3") = call->args[3];
    register long x4 __asm__("x4") = call->args[4];
    register SystemCall *x19 __asm__("x19") = call;

    __asm__ volatile("adr x5, 1f\n"
                     "str x5, [x19, %[return_address]]\n"
                     "ldr x5, [x19, %[mark]]\n"
                     "svc 0\n"
                     "1: str x0, [x19, %[result]]\n"
                     "mov x5, 0"
                     : "+r"(x0)
                     : "r"(x8), "r"(x1), "r"(x2), "r"(x3), "r"(x4), "r"(x19), OFFSET_OPERAND(mark),
                       OFFSET_OPERAND(return_address), OFFSET_OPERAND(result)
                     : "x5", "memory");
    return x0;
}

#endif

/* Unlike close(), this is no cancellation point and leaves errno alone. */
static inline void close_uncancellable(long fd) {
    SystemCall call = {.number = SYS_close, .args = {fd}};
    system_call(&call);
}
