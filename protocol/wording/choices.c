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

GStrv choices_of_request(const Request *request) {
    g_auto(GStrv) usual = choices_list(request->kind, request->path, request->target, request->wider);
    if (!request->narrow || g_strv_contains((const char *const *)usual, request->narrow))
        return g_steal_pointer(&usual);

    g_autoptr(GStrvBuilder) choices = g_strv_builder_new();
    for (char **choice = usual; *choice; choice++) {
        if (g_str_equal(*choice, request->target))
            g_strv_builder_add(choices, request->narrow);
        g_strv_builder_add(choices, *choice);
    }
    return g_strv_builder_end(choices);
}

char *choices_step(const Request *request, guint steps) {
    const char *quick = request_quick_target(request);
    g_auto(GStrv) choices = choices_of_request(request);
    guint count = g_strv_length(choices);

    for (guint i = 0; i < count; i++)
        if (g_str_equal(choices[i], quick))
            return g_strdup(choices[(i + steps) % count]);
    return g_strdup(quick);
}
