#include "policy/rules/known_places.h"

#include <fnmatch.h>

static const char *const keys[PLACE_LISTS] = {
    [PLACE_CONTAINER] = "container",         [PLACE_SHARED] = "shared",
    [PLACE_RESERVED_NAME] = "reserved-name", [PLACE_RESERVED_SOCKET] = "reserved-socket",
    [PLACE_DISPENSABLE] = "dispensable",     [PLACE_FILE_TOOL] = "file-tool",
};

struct KnownPlaces {
    GPtrArray *patterns[PLACE_LISTS];
};

KnownPlaces *known_places_new(void) {
    KnownPlaces *places = g_new0(KnownPlaces, 1);
    for (PlaceList list = 0; list < PLACE_LISTS; list++)
        places->patterns[list] = g_ptr_array_new_with_free_func(g_free);
    return places;
}

void known_places_free(KnownPlaces *places) {
    for (PlaceList list = 0; list < PLACE_LISTS; list++)
        g_ptr_array_unref(places->patterns[list]);
    g_free(places);
}

/* A pattern of the wrong form would match nothing, and its author would not know. */
static bool check_form(PlaceList list, const char *pattern, GError **error) {
    if (!pattern[0] || g_str_has_suffix(pattern, "/"))
        return fail(error, "write one pattern, with no slash at its end");
    if (list == PLACE_CONTAINER && !g_str_has_prefix(pattern, "~/"))
        return fail(error, "a container is a folder in home, such as ~/.config");
    if (list == PLACE_SHARED && pattern[0] != '/')
        return fail(error, "a shared folder is an absolute path, such as /var/*");
    if (list == PLACE_RESERVED_NAME && strchr(pattern, '/'))
        return fail(error, "a reserved name has no slash, such as tmux-*");
    if (list == PLACE_DISPENSABLE && strchr(pattern, '/'))
        return fail(error, "a dispensable folder is a name with no slash, such as __pycache__");
    if (list == PLACE_RESERVED_SOCKET && pattern[0] != '@')
        return fail(error, "a reserved socket is an abstract one, such as @/tmp/dbus-*");
    return true;
}

bool known_places_add(KnownPlaces *places, const char *key, const char *pattern, GError **error) {
    for (PlaceList list = 0; list < PLACE_LISTS; list++) {
        if (!g_str_equal(keys[list], key))
            continue;
        if (!check_form(list, pattern, error))
            return false;

        const char *stored = list == PLACE_CONTAINER ? pattern + strlen("~/") : pattern;
        g_ptr_array_add(places->patterns[list], g_strdup(stored));
        return true;
    }
    return fail(error, "unknown key '%s'; use container, shared, reserved-name, reserved-socket or dispensable", key);
}

bool known_places_match(const KnownPlaces *places, PlaceList list, const char *text) {
    /* An abstract socket's name is no path, so there a star matches slashes too. */
    int flags = list == PLACE_RESERVED_SOCKET ? 0 : FNM_PATHNAME;

    const GPtrArray *patterns = places->patterns[list];
    for (guint i = 0; i < patterns->len; i++)
        if (fnmatch(patterns->pdata[i], text, flags) == 0)
            return true;
    return false;
}
