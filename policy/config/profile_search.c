#include "policy/config/profile_search.h"

#include "base/places.h"

#include <fcntl.h>
#include <string.h>

#define NAME_CHARACTERS G_CSET_a_2_z G_CSET_A_2_Z G_CSET_DIGITS "._+-"

bool profile_name_is_valid(const char *name) {
    size_t length = strspn(name, NAME_CHARACTERS);
    return length > 0 && name[length] == '\0';
}

GStrv profile_paths(const char *name) {
    g_autofree char *file = g_strconcat(name, ".ini", NULL);
    GPtrArray *paths = g_ptr_array_new_null_terminated(4, NULL, TRUE);

    g_autofree char *own = places_config_dir();
    g_ptr_array_add(paths, g_build_filename(own, file, NULL));

    for (const char *const *directory = g_get_system_config_dirs(); *directory; directory++) {
        if (g_path_is_absolute(*directory))
            g_ptr_array_add(paths, g_build_filename(*directory, "askfirst", file, NULL));
    }

    g_autofree char *shipped = places_data("profiles");
    g_ptr_array_add(paths, g_build_filename(shipped, file, NULL));
    return (GStrv)g_ptr_array_free(paths, FALSE);
}

bool profile_file_is_present(const char *path) {
    if (faccessat(AT_FDCWD, path, F_OK, AT_SYMLINK_NOFOLLOW) == 0)
        return true;

    /* After any other error the file may be there, and reading it will name the cause. */
    return errno != ENOENT && errno != ENOTDIR && errno != EACCES;
}

bool profile_origins_share_file(const char *one, const char *other) {
    size_t length = strrchr(one, ':') + 1 - one;
    return strncmp(one, other, length) == 0;
}
