/* What the shim's wrappers share. The shim is never trusted: it only saves time, and hides the trap from a program. */
#pragma once

#include "shim/mark.h"

#include <dlfcn.h>
#include <errno.h>
#include <stdbool.h>
#include <stddef.h>
#include <sys/single_threaded.h>

/* The shim is also loaded into programs that use musl, which lacks this variable. */
#pragma weak __libc_single_threaded

static inline bool libc_is_glibc(void) {
    return &__libc_single_threaded != NULL;
}

/* False may also mean that the C library does not say. */
static inline bool is_single_threaded(void) {
    return libc_is_glibc() && __libc_single_threaded;
}

static inline void *find_next(void **cache, const char *name) {
    void *function = __atomic_load_n(cache, __ATOMIC_RELAXED);
    if (function)
        return function;

    function = dlsym(RTLD_NEXT, name);
    __atomic_store_n(cache, function, __ATOMIC_RELAXED);
    return function;
}

/* The definition that a wrapper hides. It is looked up on first use, so that a program's start does not pay for it. */
#define NEXT(name)                                                                                                     \
    ({                                                                                                                 \
        static void *cache;                                                                                            \
        (__typeof__(&(name)))find_next(&cache, #name);                                                                 \
    })

/* Turns the kernel's negative errno into libc's -1 and errno. */
static inline long libc_result(long result) {
    if (result >= 0)
        return result;

    errno = (int)-result;
    return -1;
}
