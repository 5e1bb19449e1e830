#include "policy/config/unit.h"

#include "base/path.h"
#include "base/places.h"
#include "policy/config/danger.h"

#include <string.h>

static bool is_too_broad(const char *path, const char *home, const char *project) {
    return path_within(home, path) || (project && path_below(project, path)) || places_is_container(path, home);
}

static bool is_top_level(const char *path) {
    return !strchr(path + 1, '/');
}

/* A folder of unrelated things: a request is never widened to it, though a program may ask for it outright. */
static bool is_shared(const char *path) {
    static const char *const patterns[] = {"/var/*",   "/usr/*",       "/run/user", "/run/user/*",
                                           "/media/*", "/run/media/*", "/dev/shm"};
    g_autofree char *parent = g_path_get_dirname(path);
    g_autofree char *any_child = g_strconcat(parent, "/*", NULL);
    for (size_t i = 0; i < G_N_ELEMENTS(patterns); i++)
        if (g_str_equal(patterns[i], path) || g_str_equal(patterns[i], any_child))
            return true;
    return is_top_level(path);
}

static char *repository_of(const char *path, const char *widest) {
    char *directory = g_strdup(path);
    for (; path_within(directory, widest); path_go_up(directory)) {
        g_autofree char *git = g_strconcat(directory, "/.git", NULL);
        if (access(git, F_OK) == 0)
            return directory;
    }
    g_free(directory);
    return NULL;
}

/* Only files have siblings: a request for ~/.config.bak must not become one for ~/.config. */
static char *file_unit(const char *path, const char *home, const char *project) {
    g_autofree char *owner = path_is_directory(path) ? NULL : path_sibling_owner(path);
    bool is_file = owner && !path_is_directory(owner) && !is_too_broad(owner, home, project);
    return g_strdup(is_file ? owner : path);
}

char *unit_for_path(const char *path, const Rule *rule, const char *home, const char *project) {
    if (rule && rule->target[0] != '/') /* a guard */
        return g_strdup(path);
    if (rule && rule->kind == KIND_READ && path_below(path, rule->target) && !is_too_broad(path, home, project))
        return g_strdup(path); /* A secret is asked for as one file; any other rule as a whole. */
    /* A grant for a whole git directory would lift all its guards, and a project's [ask] needs no trust. */
    if (rule && !is_too_broad(rule->target, home, project) &&
        !(g_str_has_suffix(rule->target, "/.git") && path_below(path, rule->target)))
        return g_strdup(rule->target);
    if (is_too_broad(path, home, project))
        return NULL;
    if (rule && g_str_has_suffix(rule->target, "/.git"))
        return g_strdup(path);

    g_autofree char *widest = g_strdup("/");
    while (!g_str_equal(widest, path) && (is_too_broad(widest, home, project) || is_shared(widest))) {
        char *next = path_step(widest, path);
        g_free(widest);
        widest = next;
    }
    if (g_str_equal(widest, path))
        return file_unit(path, home, project);

    char *repository = repository_of(path, widest);
    if (repository)
        return repository;

    /* In home and beside the project, the top folders are what people know. Elsewhere they may be whole disks. */
    g_autofree char *parent = g_path_get_dirname(widest);
    if (path_within(path, home) || places_scratch_root(path) ||
        (project && path_below(project, parent) && !is_shared(parent)))
        return g_steal_pointer(&widest);
    return path_is_directory(path) ? g_strdup(path) : g_path_get_dirname(path);
}

char *unit_wider_folder(Kind kind, const char *target, const char *project) {
    g_autofree char *parent = g_path_get_dirname(target);
    g_autofree char *neighbour = g_build_filename(parent, "any", NULL);
    /* Offer only a folder that a request for something else in it would be widened to. */
    g_autofree char *unit = unit_for_path(neighbour, NULL, places_home(), project);
    if (!unit || !path_within(parent, unit) ||
        (kind == KIND_WRITE && danger_is_on_search_path(parent, g_getenv("PATH"))))
        return NULL;
    return g_steal_pointer(&parent);
}
