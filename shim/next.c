/*
 * Finds the definition that a wrapper hides. Before glibc 2.34 dlsym() is in libdl, which a program need not have
 * loaded. Linking with it would slow the start of every program, so it is loaded only there, by libc's own means.
 */
#include "shim/shim.h"

#pragma weak dlsym

__attribute__((weak)) void *__libc_dlopen_mode(const char *file, int mode);
__attribute__((weak)) void *__libc_dlsym(void *library, const char *name);

static __typeof__(dlsym) *_Atomic loaded_dlsym;

/* This runs at the start, since loading a library is not safe later in a signal handler, or after a fork. */
__attribute__((constructor)) static void load_dlsym(void) {
    if (dlsym || loaded_dlsym || !__libc_dlopen_mode)
        return;

    void *library = __libc_dlopen_mode("libdl.so.2", RTLD_NOW);
    if (library)
        loaded_dlsym = __libc_dlsym(library, "dlsym");
}

void *find_symbol(void *library, const char *name) {
    /* Another library's constructor may call a wrapper before the shim's has run. */
    load_dlsym();

    __typeof__(dlsym) *find = dlsym ? dlsym : loaded_dlsym;
    if (!find)
        return NULL;

    /* dlsym() tells from its return address which definition is the next, so this must be no tail call. */
    void *volatile found = find(library, name);
    return found;
}

void *load_library(const char *file) {
    if (__libc_dlopen_mode)
        return __libc_dlopen_mode(file, RTLD_NOW);
    return NEXT(dlopen)(file, RTLD_NOW);
}
