#include "undo/bulk.h"

#include "base/path.h"

#include <string.h>

static const char *const dependency_folders[] = {
    "node_modules", "bower_components", ".pnpm-store", ".venv",       "venv",          "site-packages", ".tox",
    ".nox",         "__pycache__",      ".mypy_cache", ".ruff_cache", ".pytest_cache", ".gradle",       NULL,
};

/* These may hold source too, so a listing does not fold them. */
static const char *const output_folders[] = {
    "build",    "_build", "builddir", "target", "dist",  "out", "obj",
    "coverage", "vendor", ".cache",   ".next",  ".nuxt", NULL,
};

static const char *const output_suffixes[] = {
    ".o", ".obj", ".a", ".so", ".rlib", ".rmeta", ".class", ".jar", ".pyc", ".wasm", ".map", ".log", NULL,
};

static bool is_among(const char *const *names, const char *name, size_t length) {
    for (; *names; names++)
        if (strncmp(*names, name, length) == 0 && (*names)[length] == '\0')
            return true;
    return false;
}

static size_t find_folder(const char *const *names, const char *path, const char *project) {
    const char *rest = path;
    if (project && path_within(path, project))
        rest += strlen(project);

    while (*rest) {
        const char *name = rest + 1;
        size_t length = strcspn(name, "/");
        rest = name + length;
        if (is_among(names, name, length))
            return rest - path;
    }
    return 0;
}

size_t bulk_dependency_folder(const char *path, const char *project) {
    return find_folder(dependency_folders, path, project);
}

bool bulk_is_generated(const char *path, const char *project) {
    const char *suffix = strrchr(path, '.');
    if (suffix && g_strv_contains(output_suffixes, suffix))
        return true;
    if (bulk_dependency_folder(path, project))
        return true;

    size_t folder = find_folder(output_folders, path, project);
    return folder > 0 && path[folder] == '/';
}
