/* What the shim's wrappers share. The shim is never trusted: it only saves time, and hides the trap from a program. */
#pragma once

#include "shim/mark.h"

#include <dlfcn.h>
#include <errno.h>

/* The definition that the wrapper hides. */
#define NEXT(name)                                                                                                     \
    ({                                                                                                                 \
        static __typeof__(&(name)) next;                                                                               \
        __typeof__(&(name)) found = __atomic_load_n(&next, __ATOMIC_RELAXED);                                          \
        if (!found)                                                                                                    \
            __atomic_store_n(&next, found = (__typeof__(&(name)))dlsym(RTLD_NEXT, #name), __ATOMIC_RELAXED);           \
        found;                                                                                                         \
    })

/* A system call with `mark` as its sixth argument. The register is cleared, or libc's next call would carry it. */
static inline long shim_call(long number, long a, long b, long c, long d, long e, unsigned long mark) {
#if defined(__x86_64__)
    register long r10 __asm__("r10") = d, r8 __asm__("r8") = e;
    register unsigned long r9 __asm__("r9") = 0;
    long result = number;
    __asm__ volatile("mov %[mark], %%r9; syscall; xor %%r9d, %%r9d"
                     : "+a"(result), "+&r"(r9)
                     : "D"(a), "S"(b), "d"(c), "r"(r10), "r"(r8), [mark] "g"(mark)
                     : "rcx", "r11", "memory", "cc");
    return result;
#else
    register long x8 __asm__("x8") = number, x0 __asm__("x0") = a, x1 __asm__("x1") = b, x2 __asm__("x2") = c,
                     x3 __asm__("x3") = d, x4 __asm__("x4") = e;
    register unsigned long x5 __asm__("x5") = mark;
    __asm__ volatile("svc 0; mov x5, 0" : "+r"(x0), "+r"(x5) : "r"(x8), "r"(x1), "r"(x2), "r"(x3), "r"(x4) : "memory");
    return x0;
#endif
}

static inline long shim_result(long result) {
    if (result >= 0)
        return result;
    errno = (int)-result;
    return -1;
}
