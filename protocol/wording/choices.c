#include "protocol/wording/choices.h"

#include "base/path.h"
#include "base/places.h"
#include "policy/config/unit.h"
#include "policy/rules/net.h"

#include <string.h>

static char *wider_domain(const char *target) {
    const char *domain = net_is_name(target) ? strchr(target, '.') : NULL, *top = strrchr(target, '.');
    if (!domain || domain == top)
        return NULL;
    bool is_registry = strlen(top) == strlen(".uk") && strlen(domain) <= strlen(".org.uk");
    return is_registry ? NULL : g_strconcat("*", domain, NULL);
}

static char *wider_folder(Kind kind, const char *target, const char *project) {
    g_autofree char *parent = g_path_get_dirname(target);
    g_autofree char *neighbour = g_build_filename(parent, "any", NULL);
    /* Offer only a folder that a request for something else in it would be widened to. */
    g_autofree char *unit = unit_for_path(neighbour, NULL, places_home(), project);
    if (!unit || !path_within(parent, unit) || (kind == KIND_WRITE && unit_is_on_search_path(parent, g_getenv("PATH"))))
        return NULL;
    return g_steal_pointer(&parent);
}

char *choices_wider(Kind kind, const char *target, const char *project) {
    return kind == KIND_NET ? wider_domain(target) : kind_is_file(kind) ? wider_folder(kind, target, project) : NULL;
}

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
