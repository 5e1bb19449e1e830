#include "policy/rules/guard.h"

#include "base/path.h"

#include <fnmatch.h>
#include <string.h>

typedef enum {
    LIST_READ,
    LIST_WRITE,
    LIST_EXCEPT,
    LIST_DEPENDENCIES,
    LIST_GIT,
    LIST_GIT_DATA,
    LIST_GIT_KEY,
    LISTS
} List;

static const char *const keys[LISTS] = {"read", "write", "except", "dependencies", "git", "git-data", "git-key"};

struct Guards {
    GPtrArray *lists[LISTS]; /* of Rule, with a pattern for a target */
    guint fingerprint;
    guint8 starts[G_MAXUINT8 + 1]; /* by a name's first byte, a bit for each list that could match it */
};

Guards *guards_new(void) {
    Guards *guards = g_new0(Guards, 1);
    for (List list = 0; list < LISTS; list++)
        guards->lists[list] = g_ptr_array_new_with_free_func(rule_free);
    return guards;
}

void guards_free(Guards *guards) {
    for (List list = 0; list < LISTS; list++)
        g_ptr_array_unref(guards->lists[list]);
    g_free(guards);
}

static bool could_start(const char *pattern, const char *text) {
    return g_ascii_tolower(pattern[0]) == g_ascii_tolower(text[0]) || pattern[0] == '*' || pattern[0] == '?' ||
           pattern[0] == '[';
}

bool guards_add(Guards *guards, const char *key, const char *pattern, const char *origin, GError **error) {
    List list = 0;
    while (list < LISTS && !g_str_equal(keys[list], key))
        list++;
    if (list == LISTS)
        return fail(error, "unknown key '%s'; use read, write, except, dependencies, git, git-data or git-key", key);

    g_autofree char *name = list == LIST_GIT_KEY ? g_ascii_strdown(pattern, -1) : g_strdup(pattern);
    while (g_str_has_suffix(name, "/"))
        name[strlen(name) - 1] = '\0';
    if (!name[0] || name[0] == '/' || name[0] == '~' || g_str_has_prefix(name, "./") ||
        (list == LIST_READ && strchr(name, '/')))
        return fail(error, "a guard is a name, such as .env or *.pem; put a path under [ask]");
    Rule rule = {.effect = EFFECT_GUARD,
                 .kind = list == LIST_READ ? KIND_READ : KIND_WRITE,
                 .target = g_steal_pointer(&name),
                 .origin = g_strdup(origin),
                 .warns = true};
    g_ptr_array_add(guards->lists[list], g_memdup2(&rule, sizeof rule));
    guards->fingerprint = guards->fingerprint * 33 + g_str_hash(rule.target) + list;
    for (int byte = 0; byte <= G_MAXUINT8; byte++)
        guards->starts[byte] |= could_start(rule.target, &(char){(char)byte}) << list;
    return true;
}

/* How many of a list's patterns are worth trying on `text`: all or none. */
static guint candidates(const Guards *guards, List list, const char *text) {
    return guards->starts[(guint8)text[0]] & 1 << list ? guards->lists[list]->len : 0;
}

/* The first pattern that matches `text`, or leads to it. */
static const Rule *find(const Guards *guards, List list, const char *text) {
    /* Some file systems ignore case. What lifts a guard must still be spelled exactly. */
    bool is_guard = list == LIST_READ || list == LIST_WRITE || list == LIST_GIT;
    int flags = list == LIST_GIT_KEY ? 0 : FNM_PATHNAME | FNM_LEADING_DIR | (is_guard ? FNM_CASEFOLD : 0);
    for (guint i = 0; i < candidates(guards, list, text); i++) {
        const Rule *rule = guards->lists[list]->pdata[i];
        if (could_start(rule->target, text) && fnmatch(rule->target, text, flags) == 0)
            return rule;
    }
    return NULL;
}

/* Whether `path` starts with the names in `start`, in any case. */
static bool starts_with_names(const char *path, const char *start) {
    size_t length = strlen(start);
    return g_ascii_strncasecmp(path, start, length) == 0 && (!path[length] || path[length] == '/');
}

static const Rule *find_on_the_way(const Guards *guards, const char *text) {
    for (guint i = 0; i < candidates(guards, LIST_WRITE, text); i++) {
        const Rule *rule = guards->lists[LIST_WRITE]->pdata[i];
        if (starts_with_names(rule->target, text) && rule->target[strlen(text)])
            return rule;
    }
    return NULL;
}

/* What follows the first name in a relative path, or NULL. */
static const char *after_name(const char *rest) {
    const char *slash = strchr(rest, '/');
    return slash ? slash + 1 : NULL;
}

static bool is_hook_or_config(const char *rest) {
    static const char *const settings[] = {"config", "config.worktree", "commondir"};
    for (size_t i = 0; i < G_N_ELEMENTS(settings); i++)
        if (g_ascii_strcasecmp(settings[i], rest) == 0)
            return true;
    return starts_with_names(rest, "hooks") && !g_str_has_suffix(rest, ".sample");
}

/* A submodule's name has any number of parts, so there is no telling where its git directory starts. */
static bool is_git_data(const Guards *guards, const char *rest) {
    if (path_below(rest, "worktrees") && !(rest = after_name(after_name(rest))))
        return false;
    if (!path_below(rest, "modules"))
        return find(guards, LIST_GIT_DATA, rest) != NULL;
    bool is_data = false;
    for (rest = after_name(rest); (rest = after_name(rest));) {
        if (is_hook_or_config(rest))
            return false;
        is_data = is_data || find(guards, LIST_GIT_DATA, rest);
    }
    return is_data;
}

/* Whether the first name in `rest` is that of a bare repository. */
static bool ends_in_git(const char *rest) {
    size_t length = strcspn(rest, "/");
    return length > strlen(".git") && starts_with_names(rest + length - strlen(".git"), ".git");
}

static const Rule *match_write(const Guards *guards, const char *rest, const char *own, bool subtree) {
    const GPtrArray *git = guards->lists[LIST_GIT];
    bool in_dependency = false;
    for (; rest; rest = after_name(rest)) {
        const Rule *guard = find(guards, LIST_GIT, rest);
        if (guard && !(after_name(rest) && is_git_data(guards, after_name(rest))))
            return guard;
        if (guard && fnmatch(guard->target, rest, FNM_PATHNAME | FNM_LEADING_DIR) == 0)
            return NULL;
        if (git->len && ends_in_git(rest) && after_name(rest) && is_hook_or_config(after_name(rest)))
            return git->pdata[0];
        guard = in_dependency ? NULL : find(guards, LIST_WRITE, rest) ?: subtree ? find_on_the_way(guards, rest) : NULL;
        if (guard && !find(guards, LIST_EXCEPT, rest))
            return guard;
        in_dependency = in_dependency || (rest >= own && find(guards, LIST_DEPENDENCIES, rest));
    }
    return NULL;
}

static const Rule *match_read(const Guards *guards, const char *path, const char *own) {
    const char *name = strrchr(path, '/') + 1;
    const Rule *guard = find(guards, LIST_READ, name);
    for (; guard && own && own < name; own = after_name(own))
        if (find(guards, LIST_DEPENDENCIES, own))
            return NULL;
    return guard && !find(guards, LIST_EXCEPT, name) ? guard : NULL;
}

const Rule *guards_match(const Guards *guards, Kind kind, const Rule *allow, const char *path, const Query *query) {
    /* Where a project lies is no reason to guard it, and where a granted folder lies is no reason not to. */
    bool is_inside = path_within(path, allow->target) && allow->target[1];
    const char *own = is_inside ? path + strlen(allow->target) : path;
    own += *own == '/';
    if (kind == KIND_READ)
        return query->is_directory ? NULL : match_read(guards, path, own);
    if (is_inside && allow->is_git_dir && guards->lists[LIST_GIT]->len)
        return is_git_data(guards, own) ? NULL : guards->lists[LIST_GIT]->pdata[0];
    /* With this, and a .git that it finds broken, git takes the project's top for a repository and obeys ./config. */
    if (!allow->deliberate && g_ascii_strcasecmp(own, "HEAD") == 0 && guards->lists[LIST_GIT]->len)
        return guards->lists[LIST_GIT]->pdata[0];
    return match_write(guards, allow->deliberate ? path + 1 : own, own, query->subtree);
}

bool guards_may_match(const Guards *guards, const char *name) {
    if (find(guards, LIST_READ, name) || find(guards, LIST_GIT, name) || ends_in_git(name))
        return true;
    for (guint i = 0; i < candidates(guards, LIST_WRITE, name); i++) {
        const char *pattern = ((const Rule *)guards->lists[LIST_WRITE]->pdata[i])->target;
        g_autofree char *first = could_start(pattern, name) ? g_strndup(pattern, strcspn(pattern, "/")) : NULL;
        if (first && fnmatch(first, name, FNM_CASEFOLD) == 0)
            return true;
    }
    return false;
}

bool guards_is_dependency_dir(const Guards *guards, const char *name) {
    return find(guards, LIST_DEPENDENCIES, name) != NULL;
}

bool guards_is_inert_key(const Guards *guards, const char *key) {
    return find(guards, LIST_GIT_KEY, key) != NULL;
}

guint guards_fingerprint(const Guards *guards) {
    return guards->fingerprint;
}
