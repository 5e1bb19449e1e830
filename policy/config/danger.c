#include "policy/config/danger.h"

#include "base/disk.h"
#include "base/path.h"

bool danger_is_on_search_path(const char *target, const char *search_path) {
    if (!search_path)
        return false;

    g_auto(GStrv) directories = g_strsplit(search_path, ":", -1);
    for (char **directory = directories; *directory; directory++) {
        if (**directory != '/')
            continue;

        g_autofree char *canonical = path_canonical(*directory, NULL);
        if (path_within(canonical, target) || path_within(target, canonical))
            return true;
    }
    return false;
}

/* A project's [ask] needs no trust, so it must not hide the warning of a rule behind it. */
static const Rule *find_warning(const Policy *policy, Kind kind, const char *target, const Rule *ask) {
    if (ask && ask->warns)
        return ask;

    Query query = {.kind = kind, .target = target, .is_directory = kind != KIND_WRITE && path_is_directory(target)};
    return policy_find_warning(policy, &query);
}

Danger danger_of_file(const Policy *policy, Kind kind, const char *target, const Rule *ask) {
    const Rule *warning = find_warning(policy, kind, target, ask);
    if (warning)
        return warning->kind == KIND_READ ? DANGER_SECRET : DANGER_FULL_CONTROL;
    if (kind == KIND_WRITE && danger_is_on_search_path(target, g_getenv("PATH")))
        return DANGER_FULL_CONTROL;

    return DANGER_NONE;
}
