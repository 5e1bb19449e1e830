#include "policy/config/profile_path.h"

#include "base/path.h"
#include "base/places.h"

#include <string.h>

char *profile_path_of_value(const char *value) {
    if (!value)
        return NULL;
    if (value[0] != '/' && !g_str_has_prefix(value, "~/"))
        return NULL;

    g_autofree char *first = g_strndup(value, strcspn(value, ":"));
    return path_expand(first, places_home(), "/");
}

char *profile_path_expand(const char *text, const char *base) {
    if (text[0] != '$')
        return path_expand(text, places_home(), base);

    size_t length = strspn(text + 1, VARIABLE_CHARACTERS);
    g_autofree char *name = g_strndup(text + 1, length);
    g_autofree char *folder = profile_path_of_value(g_getenv(name));
    if (!folder)
        return NULL;

    return g_strconcat(folder, text + 1 + length, NULL);
}

char *profile_path_in_home(const char *text, GError **error) {
    char *path = g_str_has_prefix(text, "~/") ? path_join_plainly(places_home(), text + strlen("~/")) : NULL;
    if (!path)
        (void)fail(error, "write a path that starts with ~/ and has no ..");
    return path;
}
