#include "policy/scan/git_includes.h"

#include "base/disk.h"
#include "base/places.h"
#include "base/tree.h"
#include "policy/scan/gitconfig_parser.h"

#include <fcntl.h>
#include <fnmatch.h>
#include <pwd.h>
#include <string.h>

enum { MAX_INCLUDED_FILES = 100 };

#define CONFIG_DIR_VARIABLE "XDG_CONFIG_HOME"
#define OPTIONAL_MARK ":(optional)"
#define INSTALL_PREFIX_MARK "%(prefix)/"

static void named_path_free(gpointer data) {
    GitNamedPath *named = data;
    g_free(named->path);
    g_free(named->origin);
    g_free(named);
}

static void add_named_path(GPtrArray *list, const char *path, const char *origin) {
    GitNamedPath *named = g_new(GitNamedPath, 1);
    named->path = g_strdup(path);
    named->origin = g_strdup(origin);
    g_ptr_array_add(list, named);
}

GitIncludes *git_includes_new(void) {
    GitIncludes *includes = g_new0(GitIncludes, 1);
    includes->files = g_ptr_array_new_with_free_func(named_path_free);
    includes->hooks = g_ptr_array_new_with_free_func(named_path_free);
    includes->data = g_ptr_array_new_with_free_func(named_path_free);
    includes->urls = g_ptr_array_new_with_free_func(g_free);
    includes->authorities = g_ptr_array_new_with_free_func(named_path_free);
    return includes;
}

void git_includes_free(GitIncludes *includes) {
    g_ptr_array_unref(includes->files);
    g_ptr_array_unref(includes->hooks);
    g_ptr_array_unref(includes->data);
    g_ptr_array_unref(includes->urls);
    g_ptr_array_unref(includes->authorities);
    g_free(includes->problem);
    g_free(includes);
}

/* Only the first problem is kept. */
G_GNUC_PRINTF(2, 3) static void note_problem(GitIncludes *includes, const char *format, ...) {
    if (includes->problem)
        return;

    va_list arguments;
    va_start(arguments, format);
    includes->problem = g_strdup_vprintf(format, arguments);
    va_end(arguments);
}

/* Expands "~/path" and "~user/path". NULL if there is no such user. */
static char *expand_tilde(const char *value) {
    const char *rest = strchrnul(value, '/');
    g_autofree char *user = g_strndup(value + 1, rest - value - 1);
    if (!user[0])
        return g_strconcat(places_home(), rest, NULL);

    const struct passwd *entry = getpwnam(user);
    return entry ? g_strconcat(entry->pw_dir, rest, NULL) : NULL;
}

/* The path that git makes of a value, which may be relative. NULL if that cannot be known. */
static char *expand_value(const char *value) {
    /* Depending on its version, git keeps these or turns them into spaces. */
    if (strpbrk(value, "\t\r"))
        return NULL;

    if (g_str_has_prefix(value, OPTIONAL_MARK))
        value += strlen(OPTIONAL_MARK);
    if (g_str_has_prefix(value, INSTALL_PREFIX_MARK))
        return NULL;

    return value[0] == '~' ? expand_tilde(value) : g_strdup(value);
}

static bool is_listed(const GPtrArray *list, const char *path) {
    for (guint i = 0; i < list->len; i++) {
        const GitNamedPath *named = list->pdata[i];
        if (g_str_equal(named->path, path))
            return true;
    }
    return false;
}

static void include_file(GitIncludes *includes, const char *file, const char *origin) {
    if (is_listed(includes->files, file))
        return;
    if (includes->files->len >= MAX_INCLUDED_FILES) {
        note_problem(includes, "%s goes over the limit of %d included files", origin, MAX_INCLUDED_FILES);
        return;
    }

    add_named_path(includes->files, file, origin);
    git_includes_read(includes, file);
}

static bool names_data_file(const char *key) {
    static const char *const keys[] = {"core.excludesfile",
                                       "core.attributesfile",
                                       "commit.template",
                                       "mailmap.file",
                                       "blame.ignorerevsfile",
                                       "diff.orderfile",
                                       "gpg.ssh.allowedsignersfile",
                                       "gpg.ssh.revocationfile",
                                       NULL};
    return g_strv_contains(keys, key);
}

static void read_setting(GitIncludes *includes, const char *file, const GitSetting *setting) {
    bool is_hooks = g_str_equal(setting->key, "core.hookspath");
    bool is_include = g_str_equal(setting->key, "include.path") || fnmatch("includeif.*.path", setting->key, 0) == 0;
    bool is_data = names_data_file(setting->key);
    if (!is_hooks && !is_include && !is_data)
        return;
    if (!setting->value || !setting->value[0])
        return;

    g_autofree char *origin = g_strdup_printf("%s in %s", setting->key, file);
    g_autofree char *path = expand_value(setting->value);
    if (is_data) {
        if (path && g_path_is_absolute(path))
            add_named_path(includes->data, path, origin);
        return;
    }
    if (!path) {
        note_problem(includes, "%s is not a plain path", origin);
        return;
    }
    if (is_hooks) {
        add_named_path(includes->hooks, path, origin);
        return;
    }

    g_autofree char *directory = g_path_get_dirname(file);
    g_autofree char *included = g_path_is_absolute(path) ? g_strdup(path) : g_build_filename(directory, path, NULL);
    include_file(includes, included, origin);
}

static void read_server_setting(GitIncludes *includes, const GitSetting *setting) {
    const char *key = setting->key;
    if (!setting->value || !setting->value[0])
        return;

    bool is_credential = g_str_has_prefix(key, "credential.");
    if (is_credential && g_str_has_suffix(key, ".helper"))
        includes->has_credential_helper = true;

    const char *subsection = strchrnul(key, '.') + 1;
    const char *end = strrchr(key, '.');
    if (end && end > subsection && (is_credential || g_str_has_prefix(key, "url.")))
        g_ptr_array_add(includes->urls, g_strndup(subsection, end - subsection));

    if (fnmatch("remote.*.url", key, 0) == 0 || fnmatch("remote.*.pushurl", key, 0) == 0)
        g_ptr_array_add(includes->urls, g_strdup(setting->value));
}

static void read_authority_setting(GitIncludes *includes, const char *file, const GitSetting *setting) {
    if (!setting->value || !g_str_has_prefix(setting->key, "http.") || !g_str_has_suffix(setting->key, ".sslcainfo"))
        return;

    g_autofree char *path = expand_value(setting->value);
    if (path && g_path_is_absolute(path))
        add_named_path(includes->authorities, path, file);
}

/* A file that is missing names nothing. One that is there and cannot be read may name anything. */
static void note_read_error(GitIncludes *includes, const char *file, int error) {
    if (error == ENOENT || error == ENOTDIR)
        return;

    g_autofree char *resolved = path_canonical(file, NULL);
    if (g_str_equal(resolved, "/dev/null"))
        return;

    if (error == EFBIG)
        note_problem(includes, "%s is larger than %d KiB", file, GITCONFIG_MAX_SIZE / 1024);
    else if (error == EINVAL)
        note_problem(includes, "%s is not a regular file", file);
    else
        note_problem(includes, "%s cannot be read (%s)", file, g_strerror(error));
}

void git_includes_read(GitIncludes *includes, const char *file) {
    g_autoptr(GBytes) text = tree_read_file(AT_FDCWD, file, 0, GITCONFIG_MAX_SIZE);
    if (!text) {
        note_read_error(includes, file, errno);
        return;
    }

    g_autoptr(GitConfig) config = gitconfig_parse(text);
    if (config->bad_line)
        note_problem(includes, "%s:%u is not understood", file, config->bad_line);

    for (guint i = 0; i < config->settings->len; i++) {
        read_setting(includes, file, config->settings->pdata[i]);
        read_server_setting(includes, config->settings->pdata[i]);
        read_authority_setting(includes, file, config->settings->pdata[i]);
    }
}

/* The git profile knows these files only in their usual place. */
static void add_moved_config_dir(GitIncludes *includes) {
    static const char *const data_names[] = {"git/ignore", "git/attributes"};

    g_autofree char *config = g_build_filename(g_get_user_config_dir(), "git/config", NULL);
    include_file(includes, config, CONFIG_DIR_VARIABLE);

    for (size_t i = 0; i < G_N_ELEMENTS(data_names); i++) {
        g_autofree char *file = g_build_filename(g_get_user_config_dir(), data_names[i], NULL);
        add_named_path(includes->data, file, CONFIG_DIR_VARIABLE);
    }
}

void git_includes_read_global(GitIncludes *includes) {
    static const char *const variables[] = {"GIT_CONFIG_SYSTEM", "GIT_CONFIG_GLOBAL"};

    /* The usual files count even where a variable replaces them, since the user's next git may run without it. */
    g_autofree char *in_home = g_build_filename(places_home(), ".gitconfig", NULL);
    g_autofree char *usual_config_dir = g_build_filename(places_home(), ".config", NULL);
    g_autofree char *in_config_dir = g_build_filename(usual_config_dir, "git/config", NULL);
    git_includes_read(includes, "/etc/gitconfig");

    /* A server that a package has named for all users is no sign that this one has a login there. */
    g_ptr_array_set_size(includes->urls, 0);
    git_includes_read(includes, in_home);
    git_includes_read(includes, in_config_dir);

    const char *config_dir = g_getenv(CONFIG_DIR_VARIABLE);
    if (config_dir && g_path_is_absolute(config_dir) && !g_str_equal(config_dir, usual_config_dir))
        add_moved_config_dir(includes);

    for (size_t i = 0; i < G_N_ELEMENTS(variables); i++) {
        const char *file = g_getenv(variables[i]);
        if (file && g_path_is_absolute(file))
            include_file(includes, file, variables[i]);
    }
}
