#include "protocol/wording/choices.h"

#include "base/path.h"

GStrv choices_list(Kind kind, const char *path, const char *target, const char *wider) {
    g_autoptr(GStrvBuilder) choices = g_strv_builder_new();
    if (!g_str_equal(path, target) && target_covers(kind, target, path)) {
        g_strv_builder_add(choices, path);
        g_autofree char *folder = kind_is_file(kind) ? g_path_get_dirname(path) : NULL;
        if (folder && path_below(folder, target))
            g_strv_builder_add(choices, folder);
    }
    g_strv_builder_add_many(choices, target, wider, NULL);
    return g_strv_builder_end(choices);
}
