#include "undo/git_dir.h"

#include "base/path.h"
#include "policy/rules/git.h"

#include <string.h>

char *git_dir_containing(const char *path) {
    const char *dot_git = git_find_dot_git(path);
    if (!dot_git)
        return NULL;

    const char *end = strchrnul(dot_git + 1, '/');
    return g_strndup(path, end - path);
}

GitPart git_dir_part(const char *git_dir, const char *path) {
    const char *inside = path + strlen(git_dir);

    for (const char *slash = strchr(inside, '/'); slash; slash = strchr(slash + 1, '/')) {
        const char *rest = slash + 1;

        /* Below refs, the names are the user's: a branch can be called objects/x, or index. */
        if (path_within(rest, "refs"))
            return GIT_PART_OTHER;
        if (g_str_equal(rest, "objects"))
            return GIT_PART_OBJECT_STORE;
        if (path_below(rest, "objects"))
            return GIT_PART_OBJECT;
        if (g_str_equal(rest, "index"))
            return GIT_PART_INDEX;
    }
    return GIT_PART_OTHER;
}
