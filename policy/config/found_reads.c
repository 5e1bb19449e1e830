#include "policy/config/found_reads.h"

#include "base/disk.h"
#include "base/path.h"
#include "base/places.h"
#include "base/tree.h"
#include "policy/config/profile_path.h"
#include "policy/config/written_rule.h"
#include "policy/rules/judge.h"
#include "policy/rules/secrets.h"

#include <fcntl.h>
#include <string.h>

enum { MAX_SETTINGS_SIZE = 1 << 16 };

/* Nobody has named the path, so the rule lifts no ask, and guards apply in it. */
static void allow(Setup *setup, Kind kind, const char *path, const RuleLine *line) {
    Rule rule = {
        .effect = EFFECT_ALLOW,
        .kind = kind,
        .target = (char *)path,
        .origin = (char *)line->origin,
        .is_absent = true, /* That keeps it out of the floor, whose rules would outlive the name. */
    };
    policy_add(setup->policy, &rule);
}

bool found_reads_above(Setup *setup, const RuleLine *line, GError **error) {
    g_autofree char *inner = path_join_plainly("/", line->value);
    if (!inner || !inner[1] || strchr("/~", line->value[0]))
        return fail(error, "write a name, or a path that leads down, such as .agent/rules");
    if (!setup->project)
        return true;

    g_autofree char *folder = g_strdup(setup->project);
    while (!g_str_equal(folder, places_home()) && path_go_up(folder)) {
        g_autofree char *path = g_build_filename(folder, inner, NULL);

        /* The rule is for the name itself. A run in that folder could have made a symlink there. */
        if (faccessat(AT_FDCWD, path, F_OK, AT_SYMLINK_NOFOLLOW) == 0)
            allow(setup, KIND_READ, path, line);
    }
    return true;
}

/* Whether the symlinks on a trail lie outside the project and the shared folders, and lead to something narrow. */
static bool leads_safely(const Setup *setup, const GPtrArray *trail, const char *target) {
    Subject subject = {.home = places_home(), .project = setup->project};
    return !judge_is_too_broad(&subject, setup->policy, target) && !trail_could_be_redirected(setup->policy, trail);
}

bool found_reads_linked(Setup *setup, const RuleLine *line, GError **error) {
    g_autofree char *path = profile_path_in_home(line->value, error);
    if (!path)
        return false;

    g_autofree char *spelled_folder = g_path_get_dirname(path);
    g_autofree char *folder = path_canonical(spelled_folder, NULL);
    g_autofree char *link = g_build_filename(folder, strrchr(path, '/'), NULL);

    /* No run may put a symlink where an allow's path leads, so one that is there is the user's. */
    allow(setup, KIND_READ, link, line);
    if (!g_file_test(link, G_FILE_TEST_IS_SYMLINK))
        return true;

    g_autoptr(GPtrArray) trail = g_ptr_array_new_with_free_func(g_free);
    g_autofree char *target = path_canonical(link, trail);
    if (!leads_safely(setup, trail, target))
        return true;

    /* Writing asks for the one file, and not for the folder of dotfiles that it lies in. */
    Rule ask = {.effect = EFFECT_ASK, .kind = KIND_WRITE, .target = target, .origin = (char *)line->origin};
    policy_add_restriction(setup->policy, &ask, trail);
    allow(setup, KIND_EXEC, target, line);
    return true;
}

bool found_reads_plain(Setup *setup, const RuleLine *line, GError **error) {
    g_autofree char *path = profile_path_in_home(line->value, error);
    if (!path)
        return false;
    if (access(path, F_OK) < 0)
        return true;

    g_autoptr(GPtrArray) trail = g_ptr_array_new_with_free_func(g_free);
    g_autofree char *file = path_canonical(path, trail);
    g_autoptr(GBytes) text = tree_read_file(AT_FDCWD, file, 0, MAX_SETTINGS_SIZE);
    bool is_plain = text && !secrets_in_settings(g_bytes_get_data(text, NULL));
    if (is_plain && leads_safely(setup, trail, file)) {
        allow(setup, KIND_READ, file, line);
        return true;
    }

    Rule ask = {.effect = EFFECT_ASK, .kind = KIND_READ, .target = file, .origin = (char *)line->origin, .warns = true};
    if (text)
        policy_add_restriction(setup->policy, &ask, trail);
    return true;
}
