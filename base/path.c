#include "base/path.h"

#include <fcntl.h>
#include <stdio.h>
#include <string.h>
#include <sys/syscall.h>

bool path_within(const char *path, const char *tree) {
    size_t length = strlen(tree);
    if (strncmp(path, tree, length) != 0)
        return false;
    return path[length] == '\0' || path[length] == '/' || strcmp(tree, "/") == 0;
}

bool path_below(const char *path, const char *tree) {
    return path_within(path, tree) && strcmp(path, tree) != 0;
}

bool path_go_up(char *path) {
    char *slash = path[0] && path[1] ? strrchr(path, '/') : NULL;
    if (slash)
        slash[slash == path] = '\0';
    return slash != NULL;
}

char *path_step(const char *tree, const char *path) {
    return g_strndup(path, strchrnul(path + strlen(tree) + 1, '/') - path);
}

char *path_join_plainly(const char *base, const char *path) {
    g_autofree char *joined = g_malloc(strlen(base) + strlen(path) + sizeof "/");
    char *end = stpcpy(joined, g_str_equal(base, "/") ? "" : base);
    for (size_t length; *(path += strspn(path, "/")); path += length) {
        length = strchrnul(path, '/') - path;
        if (length == 2 && path[0] == '.' && path[1] == '.')
            return NULL;
        if (length == 1 && path[0] == '.')
            continue;
        *end++ = '/';
        end = mempcpy(end, path, length);
    }
    if (end == joined)
        *end++ = '/';
    *end = '\0';
    return g_steal_pointer(&joined);
}

static bool is_sibling_suffix(const char *suffix) {
    static const char *const exact[] = {".lock", ".lck", ".new", ".bak", "-journal", "-wal", "-shm", "~", NULL};
    static const char *const numbered[] = {".tmp", ".temp", ".backup"};

    if (g_strv_contains(exact, suffix))
        return true;
    for (size_t i = 0; i < G_N_ELEMENTS(numbered); i++)
        if (g_str_has_prefix(suffix, numbered[i]) && !g_ascii_isalpha(suffix[strlen(numbered[i])]))
            return true;
    /* NAME.1234.tmp */
    return suffix[0] == '.' && g_ascii_isxdigit(suffix[1]) &&
           strcmp(suffix + 1 + strspn(suffix + 1, "0123456789abcdef-"), ".tmp") == 0;
}

static char *strip_sibling_marks(const char *path) {
    const char *slash = strrchr(path, '/');
    if (!slash || !slash[1])
        return NULL;
    const char *name = slash + 1;

    /* Vim hides its swap file: .NAME.swp */
    size_t length = strlen(name);
    if (name[0] == '.' && length > 5 && (g_str_has_suffix(name, ".swp") || g_str_has_suffix(name, ".swx")))
        return g_strdup_printf("%.*s%.*s", (int)(name - path), path, (int)length - 5, name + 1);

    for (const char *at = strpbrk(name + 1, ".-~"); at; at = strpbrk(at + 1, ".-~"))
        if (is_sibling_suffix(at))
            return g_strndup(path, at - path);
    return NULL;
}

char *path_sibling_owner(const char *path) {
    g_autofree char *owner = strip_sibling_marks(path);
    bool is_name = owner && !g_str_has_suffix(owner, "/.") && !g_str_has_suffix(owner, "/..");
    return is_name ? g_steal_pointer(&owner) : NULL;
}

char *path_expand(const char *path, const char *home, const char *base) {
    if (path_within(path, "~"))
        return g_build_filename(home, path + 1, NULL);
    return path[0] == '/' ? g_strdup(path) : g_build_filename(base, path, NULL);
}

int path_pin(int base, const char *path, int flags, guint64 resolve) {
    struct open_how how = {.flags = O_PATH | O_CLOEXEC | flags, .resolve = resolve};
    return (int)syscall(SYS_openat2, base, path, &how, sizeof how);
}

/* One system call tells that no part of the path is a symlink. */
static bool has_no_links(const char *path) {
    AUTO_FD int fd = path_pin(AT_FDCWD, path, 0, RESOLVE_NO_SYMLINKS);
    return fd >= 0 || errno == ENOENT;
}

char *path_canonical(const char *path, GPtrArray *trail) {
    g_autofree char *plain = path[0] == '/' ? path_join_plainly("/", path) : NULL;
    if (plain && has_no_links(plain))
        return g_steal_pointer(&plain);
    GString *done = g_string_new("");
    g_autofree char *todo = g_strdup(path);
    int links = 0;

    for (const char *at = todo; *(at += strspn(at, "/"));) {
        const char *name = at;
        size_t length = strcspn(at, "/"), parent = done->len;
        at += length;
        if (length == 1 && name[0] == '.')
            continue;
        if (length == 2 && name[0] == '.' && name[1] == '.') {
            g_string_truncate(done, parent ? (size_t)(strrchr(done->str, '/') - done->str) : 0);
            continue;
        }
        g_string_append_len(g_string_append_c(done, '/'), name, (gssize)length);

        char text[PATH_MAX];
        if (path_read_link(AT_FDCWD, done->str, text) < 0 || ++links > PATH_MAX_LINKS)
            continue;
        if (trail) {
            g_ptr_array_add(trail, g_strdup(done->str));
            g_ptr_array_add(trail, g_strconcat(done->str, at, NULL));
        }
        char *rest = g_strconcat(text, at, NULL);
        g_free(todo);
        at = todo = rest;
        g_string_truncate(done, text[0] == '/' ? 0 : parent);
    }
    if (done->len == 0)
        g_string_append_c(done, '/');
    return g_string_free(done, FALSE);
}

bool path_is_directory(const char *path) {
    return g_file_test(path, G_FILE_TEST_IS_DIR);
}

int path_read_link(int directory, const char *name, char text[static PATH_MAX]) {
    int length = negative_errno(readlinkat(directory, name, text, PATH_MAX - 1));
    text[MAX(length, 0)] = '\0';
    return MIN(length, 0);
}

FdPath path_of_fd(int fd) {
    FdPath path;
    snprintf(path.text, sizeof path.text, "/proc/self/fd/%d", fd);
    return path;
}
