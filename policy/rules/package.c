#include "policy/rules/package.h"

#include "base/path.h"

#include <string.h>

#define MODULES "/node_modules/"

/* NAME or @SCOPE/NAME of the innermost package that holds `path`, or NULL. `*folder` gets its folder. */
static char *find_package(const char *path, char **folder) {
    const char *modules = g_strrstr(path, MODULES);
    if (!modules)
        return NULL;

    const char *name = modules + strlen(MODULES);
    const char *end = strchr(name, '/');
    if (end && name[0] == '@')
        end = strchr(end + 1, '/');
    if (!end || name[0] == '.')
        return NULL;

    *folder = g_strndup(path, end - path);
    return g_strndup(name, end - name);
}

bool package_comes_with(const char *program, const char *path) {
    g_autofree char *own_folder = NULL;
    g_autofree char *own = find_package(program, &own_folder);
    if (!own)
        return false;
    if (path_below(path, own_folder))
        return true;

    size_t top_length = strstr(program, MODULES) - program + strlen(MODULES);
    if (strncmp(path, program, top_length) != 0)
        return false;

    /* pnpm keeps a package that is installed under an alias by its real name. */
    g_autofree char *other_folder = NULL;
    g_autofree char *other = find_package(path, &other_folder);
    g_autofree char *for_linux = g_strconcat(own, "-linux", NULL);
    return other && (g_str_equal(other, own) || g_str_has_prefix(other, for_linux));
}
