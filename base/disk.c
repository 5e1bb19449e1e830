#include "base/disk.h"

#include "base/path.h"

#include <fcntl.h>
#include <stdio.h>
#include <string.h>
#include <sys/syscall.h>

int path_pin(int base, const char *path, int flags, guint64 resolve) {
    struct open_how how = {.flags = O_PATH | O_CLOEXEC | flags, .resolve = resolve};
    return (int)syscall(SYS_openat2, base, path, &how, sizeof how);
}

/* The canonical form of a path with no ".." and no symlink, which one system call can tell. NULL for any other. */
static char *canonical_without_links(const char *path) {
    if (path[0] != '/')
        return NULL;

    g_autofree char *plain = path_join_plainly("/", path);
    if (!plain)
        return NULL;

    /* A lookup that ends at a missing name has met no symlink before it. */
    AUTO_FD int fd = path_pin(AT_FDCWD, plain, 0, RESOLVE_NO_SYMLINKS);
    if (fd < 0 && errno != ENOENT)
        return NULL;
    return g_steal_pointer(&plain);
}

/* A path on its way to the canonical form, one name at a time. */
typedef struct {
    GString *resolved; /* empty for the root */
    const char *rest;  /* what is still to be resolved */
    char *pending;     /* the text that `rest` points into, once a symlink has been followed */
    int links;
    GPtrArray *trail;
} Resolver;

static void drop_last_name(GString *resolved) {
    const char *slash = strrchr(resolved->str, '/');
    if (slash)
        g_string_truncate(resolved, slash - resolved->str);
}

/* Replaces the last resolved name with its text, if it is a symlink. In a loop of links, the name finally stays. */
static void follow_link(Resolver *resolver) {
    GString *resolved = resolver->resolved;
    char text[PATH_MAX];
    if (resolver->links == PATH_MAX_LINKS)
        return;
    if (path_read_link(AT_FDCWD, resolved->str, text) < 0)
        return;
    resolver->links++;

    if (resolver->trail) {
        g_ptr_array_add(resolver->trail, g_strdup(resolved->str));
        g_ptr_array_add(resolver->trail, g_strconcat(resolved->str, resolver->rest, NULL));
    }

    char *pending = g_strconcat(text, resolver->rest, NULL);
    g_free(resolver->pending);
    resolver->pending = pending;
    resolver->rest = pending;

    if (text[0] == '/')
        g_string_truncate(resolved, 0);
    else
        drop_last_name(resolved);
}

static void resolve_next_name(Resolver *resolver) {
    const char *name = path_skip_slashes(resolver->rest);
    size_t length = strcspn(name, "/");
    resolver->rest = name + length;
    if (length == 0 || path_name_is_dot(name, length))
        return;

    if (path_name_is_dot_dot(name, length)) {
        drop_last_name(resolver->resolved);
        return;
    }

    g_string_append_c(resolver->resolved, '/');
    g_string_append_len(resolver->resolved, name, (gssize)length);
    follow_link(resolver);
}

char *path_canonical(const char *path, GPtrArray *trail) {
    char *plain = canonical_without_links(path);
    if (plain)
        return plain;

    Resolver resolver = {.resolved = g_string_new(""), .rest = path, .trail = trail};
    while (*resolver.rest)
        resolve_next_name(&resolver);
    g_free(resolver.pending);

    if (resolver.resolved->len == 0)
        g_string_append_c(resolver.resolved, '/');
    return g_string_free(resolver.resolved, FALSE);
}

bool path_is_directory(const char *path) {
    return g_file_test(path, G_FILE_TEST_IS_DIR);
}

int path_read_link(int directory, const char *name, char text[static PATH_MAX]) {
    int length = negative_errno(readlinkat(directory, name, text, PATH_MAX - 1));
    if (length < 0) {
        text[0] = '\0';
        return length;
    }

    text[length] = '\0';
    return 0;
}

FdPath path_of_fd(int fd) {
    FdPath path;
    snprintf(path.text, sizeof path.text, "/proc/self/fd/%d", fd);
    return path;
}
