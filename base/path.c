#include "base/path.h"

#include <limits.h>
#include <string.h>

bool path_within(const char *path, const char *tree) {
    size_t length = strlen(tree);
    if (strncmp(path, tree, length) != 0)
        return false;
    if (path[length] == '\0' || path[length] == '/')
        return true;

    /* The root is the one tree that ends in a slash. */
    return strcmp(tree, "/") == 0;
}

bool path_below(const char *path, const char *tree) {
    return path_within(path, tree) && strcmp(path, tree) != 0;
}

bool path_go_up(char *path) {
    if (path[0] == '\0' || path[1] == '\0')
        return false;

    char *slash = strrchr(path, '/');
    if (!slash)
        return false;

    if (slash == path)
        path[1] = '\0';
    else
        *slash = '\0';
    return true;
}

char *path_step(const char *tree, const char *path) {
    const char *end = strchrnul(path + strlen(tree) + 1, '/');
    return g_strndup(path, end - path);
}

char *path_join_plainly(const char *base, const char *path) {
    g_autofree char *joined = g_malloc(strlen(base) + strlen(path) + sizeof "/");
    char *end = stpcpy(joined, strcmp(base, "/") == 0 ? "" : base);

    const char *name = path_skip_slashes(path);
    while (*name) {
        size_t length = strchrnul(name, '/') - name;
        if (path_name_is_dot_dot(name, length))
            return NULL;

        if (!path_name_is_dot(name, length)) {
            *end++ = '/';
            end = mempcpy(end, name, length);
        }
        name = path_skip_slashes(name + length);
    }

    if (end == joined)
        *end++ = '/';
    *end = '\0';
    return g_steal_pointer(&joined);
}

/* Such as ".tmp", ".tmp123" or ".backup.2", but not ".template". */
static bool is_numbered_suffix(const char *suffix) {
    static const char *const words[] = {".tmp", ".temp", ".backup"};
    for (size_t i = 0; i < G_N_ELEMENTS(words); i++) {
        if (g_str_has_prefix(suffix, words[i]) && !g_ascii_isalpha(suffix[strlen(words[i])]))
            return true;
    }
    return false;
}

/* Such as ".4f2a-9.tmp". */
static bool is_random_suffix(const char *suffix) {
    if (suffix[0] != '.' || !g_ascii_isxdigit(suffix[1]))
        return false;

    const char *digits = suffix + 1;
    return strcmp(digits + strspn(digits, "0123456789abcdef-"), ".tmp") == 0;
}

static bool is_sibling_suffix(const char *suffix) {
    static const char *const exact[] = {".lock", ".lck", ".new", ".bak", "-journal", "-wal", "-shm", "~", NULL};
    if (g_strv_contains(exact, suffix))
        return true;
    return is_numbered_suffix(suffix) || is_random_suffix(suffix);
}

/* Vim hides the swap file of NAME as .NAME.swp. */
static bool is_swap_name(const char *name) {
    if (name[0] != '.' || strlen(name) <= strlen("..swp"))
        return false;
    return g_str_has_suffix(name, ".swp") || g_str_has_suffix(name, ".swx");
}

static char *strip_sibling_marks(const char *path) {
    const char *slash = strrchr(path, '/');
    if (!slash || !slash[1])
        return NULL;
    const char *name = slash + 1;

    if (is_swap_name(name)) {
        int folder_length = (int)(name - path);
        int owner_length = (int)(strlen(name) - strlen("..swp"));
        return g_strdup_printf("%.*s%.*s", folder_length, path, owner_length, name + 1);
    }

    for (const char *suffix = strpbrk(name + 1, ".-~"); suffix; suffix = strpbrk(suffix + 1, ".-~")) {
        if (is_sibling_suffix(suffix))
            return g_strndup(path, suffix - path);
    }
    return NULL;
}

char *path_sibling_owner(const char *path) {
    g_autofree char *owner = strip_sibling_marks(path);
    if (!owner)
        return NULL;

    /* "..lock" is no sibling of its folder, nor "...lock" of the one above. */
    if (g_str_has_suffix(owner, "/.") || g_str_has_suffix(owner, "/.."))
        return NULL;
    return g_steal_pointer(&owner);
}

char *path_new_sibling_name(const char *name) {
    int room = NAME_MAX - (int)strlen(".tmp-01234567");
    return g_strdup_printf("%.*s.tmp-%08x", room, name, g_random_int());
}

char *path_expand(const char *path, const char *home, const char *base) {
    if (path_within(path, "~"))
        return g_build_filename(home, path + 1, NULL);
    if (path[0] == '/')
        return g_strdup(path);
    return g_build_filename(base, path, NULL);
}
