#include "secrets/mask/form.h"

#include "base/disk.h"
#include "base/places.h"
#include "base/tree.h"

#include <fcntl.h>
#include <string.h>

enum { MAX_COMPANION_SIZE = 256 << 10 };

static const struct {
    const char *path;
    SecretForm form;
} in_home[] = {
    {".npmrc", FORM_NPMRC},
    {".config/pnpm/rc", FORM_NPMRC},
    {".config/pnpm/auth.ini", FORM_NPMRC},
    {".yarnrc.yml", FORM_YARNRC},
    {".netrc", FORM_NETRC},
    {".pypirc", FORM_PYPIRC},
    {".config/pip/pip.conf", FORM_PIP},
    {".pip/pip.conf", FORM_PIP},
    {".cargo/credentials.toml", FORM_CARGO},
    {".cargo/credentials", FORM_CARGO},
    {".cargo/config.toml", FORM_CARGO},
    {".cargo/config", FORM_CARGO},
    {".config/gh/hosts.yml", FORM_GH_HOSTS},
    {".git-credentials", FORM_GIT_CREDENTIALS},
    {".config/git/credentials", FORM_GIT_CREDENTIALS},
};

/* In the order of the table. Dotfile managers put symlinks at those names. */
static char **canonical_paths(void) {
    static char **paths;
    if (!g_once_init_enter(&paths))
        return paths;

    char **found = g_new0(char *, G_N_ELEMENTS(in_home) + 1);
    for (size_t i = 0; i < G_N_ELEMENTS(in_home); i++) {
        g_autofree char *spelled = g_build_filename(places_home(), in_home[i].path, NULL);
        found[i] = path_canonical(spelled, NULL);
    }
    g_once_init_leave(&paths, found);
    return paths;
}

/* The guards know which of these names are secrets, and which are templates. */
static bool is_dotenv(const Policy *policy, const char *path) {
    const char *name = strrchr(path, '/');
    if (!name || (!strcasestr(name, ".env") && !strcasestr(name, ".dev.vars")))
        return false;

    const Guards *guards = policy_guards(policy);
    g_autofree char *folder = g_path_get_dirname(path);
    Rule allow = {.effect = EFFECT_ALLOW, .kind = KIND_READ, .target = folder};
    return guards && guards_match(guards, KIND_READ, &allow, path, &(Query){0});
}

SecretForm secret_form_of(const Policy *policy, const char *path) {
    if (is_dotenv(policy, path))
        return FORM_DOTENV;

    char **paths = canonical_paths();
    for (size_t i = 0; i < G_N_ELEMENTS(in_home); i++) {
        if (g_str_equal(paths[i], path))
            return in_home[i].form;
    }
    return FORM_UNKNOWN;
}

const char *secret_form_lends_as(SecretForm form) {
    static const char *const names[] = {
        [FORM_NPMRC] = "npm", [FORM_YARNRC] = "npm",  [FORM_NETRC] = "netrc", [FORM_PYPIRC] = "pypi",
        [FORM_PIP] = "pypi",  [FORM_CARGO] = "cargo", [FORM_GH_HOSTS] = "gh", [FORM_GIT_CREDENTIALS] = "git",
    };
    return names[form];
}

static char *read_text(const char *folder, const char *name, int flags) {
    g_autofree char *path = g_build_filename(folder, name, NULL);
    g_autoptr(GBytes) text = tree_read_file(AT_FDCWD, path, flags, MAX_COMPANION_SIZE);
    return text ? g_strndup(g_bytes_get_data(text, NULL), g_bytes_get_size(text)) : NULL;
}

char *secret_form_read_companion(SecretForm form, const char *path) {
    if (form == FORM_CARGO)
        return read_text(places_home(), ".cargo/config.toml", 0);
    if (form != FORM_DOTENV)
        return NULL;

    /* A run can write the example. Were it a symlink to the file itself, every value would be "as in the example". */
    g_autofree char *folder = g_path_get_dirname(path);
    return read_text(folder, ".env.example", O_NOFOLLOW);
}
