/*
 * Before glibc 2.34 dlsym() and dlopen() are in libdl, which a program need not have loaded, and which its loader may
 * not even find. There the shim uses what libc itself loads its modules with.
 */
#include "shim/shim.h"

#pragma weak dlopen
#pragma weak dlsym

__attribute__((weak)) void *__libc_dlopen_mode(const char *file, int mode);
__attribute__((weak)) void *__libc_dlsym(void *library, const char *name);

static void *find_in_loaded(const char *file, const char *name) {
    void *library = __libc_dlopen_mode(file, RTLD_LAZY | RTLD_NOLOAD);
    return library ? __libc_dlsym(library, name) : NULL;
}

/* The shim is the last of the preloads, so what it hides is the C library's. */
static void *find_without_libdl(void *library, const char *name) {
    if (library != RTLD_NEXT)
        return __libc_dlsym(library, name);

    void *found = find_in_loaded("libc.so.6", name);
    return found ? found : find_in_loaded("libpthread.so.0", name);
}

void *find_symbol(void *library, const char *name) {
    if (!dlsym)
        return find_without_libdl(library, name);

    /* dlsym() tells from its return address which definition is the next, so this must be no tail call. */
    void *volatile found = dlsym(library, name);
    return found;
}

void *load_library(const char *file) {
    if (!dlopen)
        return __libc_dlopen_mode(file, RTLD_NOW);
    return dlopen(file, RTLD_NOW);
}
