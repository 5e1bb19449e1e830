#include "protocol/wording/choices.h"

#include "base/path.h"

/* Adds the path that the call named, and then its folder if that is still narrower than the target. */
static void add_narrower(GStrvBuilder *choices, Kind kind, const char *path, const char *target) {
    if (g_str_equal(path, target))
        return;
    if (!target_covers(kind, target, path))
        return;

    g_strv_builder_add(choices, path);
    if (!kind_is_file(kind))
        return;

    g_autofree char *folder = g_path_get_dirname(path);
    if (path_below(folder, target))
        g_strv_builder_add(choices, folder);
}

GStrv choices_list(Kind kind, const char *path, const char *target, const char *wider) {
    g_autoptr(GStrvBuilder) choices = g_strv_builder_new();

    add_narrower(choices, kind, path, target);
    g_strv_builder_add(choices, target);
    if (wider)
        g_strv_builder_add(choices, wider);

    return g_strv_builder_end(choices);
}
