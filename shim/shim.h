/* What the shim's wrappers share. The shim is never trusted: it only saves time, and hides the trap from a program. */
#pragma once

#include "shim/mark.h"

#include <dlfcn.h>
#include <errno.h>
#include <gnu/libc-version.h>
#include <stdbool.h>
#include <stddef.h>
#include <sys/single_threaded.h>

/* The shim is also loaded into programs that use musl, which lacks both of these. glibc before 2.32 lacks the second.
 */
#pragma weak gnu_get_libc_version
#pragma weak __libc_single_threaded

static inline bool libc_is_glibc(void) {
    return gnu_get_libc_version != NULL;
}

/* False may also mean that the C library does not say. */
static inline bool is_single_threaded(void) {
    return &__libc_single_threaded != NULL && __libc_single_threaded;
}

static inline bool ends_with(const char *text, const char *suffix) {
    size_t length = strlen(text);
    if (length < strlen(suffix))
        return false;
    return memcmp(text + length - strlen(suffix), suffix, strlen(suffix)) == 0;
}

/* dlsym() and dlopen(), for any C library. */
__attribute__((visibility("hidden"))) void *find_symbol(void *library, const char *name);
__attribute__((visibility("hidden"))) void *load_library(const char *file);

static inline void *find_next(void **cache, const char *name) {
    void *function = __atomic_load_n(cache, __ATOMIC_RELAXED);
    if (function)
        return function;

    function = find_symbol(RTLD_NEXT, name);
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
