#include "policy/rules/scratch.h"

#include "base/path.h"

#include <string.h>

const char *scratch_root(const char *path) {
    static const char *const roots[] = {"/tmp", "/var/tmp", "/dev/shm"};

    for (size_t i = 0; i < G_N_ELEMENTS(roots); i++)
        if (path_within(path, roots[i]))
            return roots[i];
    return NULL;
}

bool scratch_is_top(const char *path) {
    const char *root = scratch_root(path);
    if (!root)
        return false;

    const char *rest = path + strlen(root);
    return rest[0] && !strchr(rest + 1, '/');
}
