#include "policy/rules/guard.h"

#include "base/path.h"
#include "policy/rules/git.h"
#include "policy/rules/temp_names.h"

#include <fnmatch.h>
#include <string.h>

#define WILDCARDS "*?[\\"

enum { FRAGMENT_LENGTH = 4, STARTS_WITH_WILDCARD = 0 };

typedef enum {
    LIST_READ,
    LIST_WRITE,
    LIST_EXCEPT,
    LIST_TEMPLATE,
    LIST_DEPENDENCIES,
    LIST_GIT,
    LIST_GIT_DATA,
    LIST_GIT_KEY,
    LIST_GIT_SWITCH,
    LIST_COUNT
} List;

enum { MATCH_NAMES = FNM_PATHNAME | FNM_LEADING_DIR };

/* Some file systems ignore case, so guards do too. What lifts a guard must still be spelled exactly. */
static const struct {
    const char *key;
    int fnmatch_flags;
} lists[LIST_COUNT] = {
    [LIST_READ] = {"read", MATCH_NAMES | FNM_CASEFOLD},
    [LIST_WRITE] = {"write", MATCH_NAMES | FNM_CASEFOLD},
    [LIST_EXCEPT] = {"except", MATCH_NAMES},
    [LIST_TEMPLATE] = {"template", MATCH_NAMES},
    [LIST_DEPENDENCIES] = {"dependencies", MATCH_NAMES},
    [LIST_GIT] = {"git", MATCH_NAMES | FNM_CASEFOLD},
    [LIST_GIT_DATA] = {"git-data", MATCH_NAMES},
    [LIST_GIT_KEY] = {"git-key", 0},
    [LIST_GIT_SWITCH] = {"git-switch", 0},
};

typedef struct Pattern {
    Rule rule;            /* its target is the pattern */
    char *first_name;     /* of the pattern */
    size_t plain_length;  /* of what comes before the first wildcard */
    struct Pattern *next; /* of the same list and first letter */
} Pattern;

/* Every call on a file tries each name of its path, and most names match nothing. The tables tell that quickly. */
struct Guards {
    GPtrArray *patterns;
    Pattern *by_letter[LIST_COUNT][G_MAXUINT8 + 1];
    GPtrArray *secret_fragments; /* see note_secret_fragment() */
    GString *fragment_letters;   /* with which those start, in both cases */
    bool has_secret_without_fragment;
    const Rule *git_guard; /* the first of LIST_GIT, which stands for all that git would run; or NULL */
    guint fingerprint;

    GPtrArray *git_dirs;
    char *git_dirs_top;        /* the nearest folder that holds them all, or NULL */
    GHashTable *git_dir_names; /* the last names of those */
    GPtrArray *worktrees;

    char *lifted_tree; /* see guards_lift(); or NULL */
    GPtrArray *lifted;
};

/* The lists */

static void pattern_free(gpointer data) {
    Pattern *pattern = data;
    g_free(pattern->rule.target);
    g_free(pattern->rule.origin);
    g_free(pattern->first_name);
    g_free(pattern);
}

Guards *guards_new(void) {
    Guards *guards = g_new0(Guards, 1);
    guards->patterns = g_ptr_array_new_with_free_func(pattern_free);
    guards->secret_fragments = g_ptr_array_new();
    guards->fragment_letters = g_string_new("");
    guards->git_dirs = g_ptr_array_new_with_free_func(g_free);
    guards->git_dir_names = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    guards->worktrees = g_ptr_array_new_with_free_func(g_free);
    guards->lifted = g_ptr_array_new_with_free_func(g_free);
    return guards;
}

void guards_free(Guards *guards) {
    g_ptr_array_unref(guards->patterns);
    g_ptr_array_unref(guards->secret_fragments);
    g_string_free(guards->fragment_letters, TRUE);
    g_ptr_array_unref(guards->git_dirs);
    g_free(guards->git_dirs_top);
    g_hash_table_unref(guards->git_dir_names);
    g_ptr_array_unref(guards->worktrees);
    g_free(guards->lifted_tree);
    g_ptr_array_unref(guards->lifted);
    g_free(guards);
}

static guint8 first_letter(const char *text) {
    guint8 letter = (guint8)text[0];
    return g_ascii_isupper(letter) ? letter - 'A' + 'a' : letter;
}

static bool starts_with_secret_fragment(const Guards *guards, const char *text) {
    for (guint i = 0; i < guards->secret_fragments->len; i++) {
        const char *fragment = guards->secret_fragments->pdata[i];

        /* This runs for nearly every file that is read, and a call of strncasecmp() would double what that costs. */
        size_t same = 0;
        while (same < FRAGMENT_LENGTH && first_letter(text + same) == first_letter(fragment + same))
            same++;
        if (same == FRAGMENT_LENGTH)
            return true;
    }
    return false;
}

/* `fragment` points into a pattern. */
static void add_secret_fragment(Guards *guards, const char *fragment) {
    if (starts_with_secret_fragment(guards, fragment))
        return;
    g_ptr_array_add(guards->secret_fragments, (char *)fragment);

    const char cases[] = {g_ascii_tolower(fragment[0]), g_ascii_toupper(fragment[0])};
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++)
        if (!strchr(guards->fragment_letters->str, cases[i]))
            g_string_append_c(guards->fragment_letters, cases[i]);
}

/*
 * Notes a few letters that every name under a read pattern holds, and every copy of one too. A file manager puts its
 * mark before a dot, so only the first of the letters may be one.
 */
static void note_secret_fragment(Guards *guards, const char *pattern) {
    for (const char *rest = pattern; *rest && *rest != '[' && *rest != '\\'; rest++) {
        bool is_plain = !strchr(WILDCARDS, *rest) && strcspn(rest + 1, WILDCARDS ".") >= FRAGMENT_LENGTH - 1;
        if (is_plain) {
            add_secret_fragment(guards, rest);
            return;
        }
    }
    guards->has_secret_without_fragment = true;
}

static void add_pattern(Guards *guards, List list, const char *text, const char *origin) {
    Pattern *pattern = g_new0(Pattern, 1);
    pattern->rule = (Rule){
        .effect = EFFECT_GUARD,
        .kind = list == LIST_READ ? KIND_READ : KIND_WRITE,
        .target = g_strdup(text),
        .origin = g_strdup(origin),
        .is_git_dir = list == LIST_GIT,
        .warns = true,
    };
    pattern->first_name = g_strndup(text, strcspn(text, "/"));
    pattern->plain_length = strcspn(text, WILDCARDS);
    g_ptr_array_add(guards->patterns, pattern);

    Pattern **last = &guards->by_letter[list][pattern->plain_length ? first_letter(text) : STARTS_WITH_WILDCARD];
    while (*last)
        last = &(*last)->next;
    *last = pattern;

    if (list == LIST_READ)
        note_secret_fragment(guards, pattern->rule.target);
    if (list == LIST_GIT && !guards->git_guard)
        guards->git_guard = &pattern->rule;
    guards->fingerprint = guards->fingerprint * 33 + g_str_hash(text) + list;
}

static bool is_valid_pattern(List list, const char *text) {
    if (!text[0] || text[0] == '/' || text[0] == '~' || g_str_has_prefix(text, "./"))
        return false;

    return list != LIST_READ || !strchr(text, '/');
}

static char *without_end_slashes(const char *pattern) {
    char *text = g_strdup(pattern);
    while (g_str_has_suffix(text, "/"))
        text[strlen(text) - 1] = '\0';
    return text;
}

bool guards_add(Guards *guards, const char *key, const char *pattern, const char *origin, GError **error) {
    List list = 0;
    while (list < LIST_COUNT && !g_str_equal(lists[list].key, key))
        list++;
    if (list == LIST_COUNT)
        return fail(error,
                    "unknown key '%s'; use read, write, except, template, dependencies, git, git-data, "
                    "git-key or git-switch",
                    key);

    bool is_git_setting = list == LIST_GIT_KEY || list == LIST_GIT_SWITCH;
    g_autofree char *text = is_git_setting ? g_ascii_strdown(pattern, -1) : without_end_slashes(pattern);
    if (!is_valid_pattern(list, text))
        return fail(error, "a guard is a name, such as .env or *.pem; put a path under [ask]");

    add_pattern(guards, list, text, origin);
    if (list == LIST_TEMPLATE)
        add_pattern(guards, LIST_EXCEPT, text, origin);
    return true;
}

bool guards_check_lift(const char *pattern, GError **error) {
    g_autofree char *text = without_end_slashes(pattern);
    g_auto(GStrv) names = g_strsplit(g_str_has_prefix(text, "./") ? text + strlen("./") : text, "/", -1);

    bool is_valid = names[0] && text[0] != '~';
    for (char **name = names; *name; name++)
        if (!**name || g_str_equal(*name, ".") || g_str_equal(*name, ".."))
            is_valid = false;

    if (!is_valid)
        return fail(error, "write a name, such as .env.test, or a path in the project, such as ./test/fixtures");
    return true;
}

void guards_lift(Guards *guards, const char *tree, const char *pattern) {
    if (!guards->lifted_tree)
        guards->lifted_tree = g_strdup(tree);

    g_assert(g_str_equal(guards->lifted_tree, tree));
    g_ptr_array_add(guards->lifted, without_end_slashes(pattern));
}

void guards_add_git_dir(Guards *guards, const char *path) {
    if (g_ptr_array_find_with_equal_func(guards->git_dirs, path, g_str_equal, NULL))
        return;

    g_ptr_array_add(guards->git_dirs, g_strdup(path));
    g_hash_table_add(guards->git_dir_names, g_path_get_basename(path));

    if (!guards->git_dirs_top)
        guards->git_dirs_top = g_strdup(path);
    while (!path_within(path, guards->git_dirs_top))
        path_go_up(guards->git_dirs_top);
}

const GPtrArray *guards_git_dirs(const Guards *guards) {
    return guards->git_dirs;
}

void guards_add_worktree(Guards *guards, const char *path) {
    g_ptr_array_add(guards->worktrees, g_strdup(path));
}

static const Rule *find_in_chain(const Pattern *chain, const char *text, int fnmatch_flags) {
    for (const Pattern *pattern = chain; pattern; pattern = pattern->next) {
        if (g_ascii_strncasecmp(pattern->rule.target, text, pattern->plain_length) != 0)
            continue;
        if (fnmatch(pattern->rule.target, text, fnmatch_flags) == 0)
            return &pattern->rule;
    }
    return NULL;
}

/* A pattern of the list that matches `text` or a folder on the way to it, or NULL. */
static const Rule *find(const Guards *guards, List list, const char *text) {
    const Rule *rule = find_in_chain(guards->by_letter[list][first_letter(text)], text, lists[list].fnmatch_flags);
    if (rule)
        return rule;

    return find_in_chain(guards->by_letter[list][STARTS_WITH_WILDCARD], text, lists[list].fnmatch_flags);
}

/* What follows the first name in a relative path, or NULL. */
static const char *after_name(const char *rest) {
    const char *slash = strchr(rest, '/');
    return slash ? slash + 1 : NULL;
}

/* The part of `path` below the tree that `allow` opens. If it lies elsewhere, all of it but the leading slash. */
static const char *part_below(const Rule *allow, const char *path) {
    const char *below = path_within(path, allow->target) ? path + strlen(allow->target) : path;
    return *below == '/' ? below + 1 : below;
}

/* What a project lifts */

static bool lift_matches(const char *pattern, const char *relative) {
    if (g_str_has_prefix(pattern, "./"))
        return fnmatch(pattern + strlen("./"), relative, MATCH_NAMES) == 0;

    for (const char *rest = relative; rest; rest = after_name(rest))
        if (fnmatch(pattern, rest, MATCH_NAMES) == 0)
            return true;
    return false;
}

static bool a_lift_matches(const Guards *guards, const char *path) {
    const char *relative = path + strlen(guards->lifted_tree) + 1;

    for (guint i = 0; i < guards->lifted->len; i++)
        if (lift_matches(guards->lifted->pdata[i], relative))
            return true;
    return false;
}

/* A file cannot be saved without its temporary names, so those are lifted with it. */
static bool is_lifted(const Guards *guards, const char *path) {
    if (!guards->lifted_tree || !path_below(path, guards->lifted_tree))
        return false;
    if (a_lift_matches(guards, path))
        return true;

    g_auto(GStrv) owners = temp_name_owners(path);
    bool has_lifted_owner = false;
    for (char **owner = owners; owner && *owner; owner++) {
        if (a_lift_matches(guards, *owner))
            has_lifted_owner = true;
        else if (find(guards, LIST_READ, strrchr(*owner, '/') + 1))
            return false; /* Lifting env must not open .env.swp. */
    }
    return has_lifted_owner;
}

/* Secrets */

/* What editors, file managers and people put before and after a name when they copy a file. */
static const char *const copy_prefixes[] = {"", "#", ".", ".#", "._", "Copy of "};
static const char *const copy_suffixes[] = {
    "",          "[~# (]*",    "[._-][0-9]*", "[._-]bak*",  "[._-]backup*", "[._-]copy*",
    "[._-]old*", "[._-]orig*", "[._-]new",    "[._-]save*", "[._-]tmp*",    ".~*~",
    ".sw[a-px]", ".kate-swp",  ".un~",        ".rej",       "___jb_*",
};
#define COPY_SUFFIX_STARTS "~# (._-"

static bool may_be_secret(const Guards *guards, const char *name) {
    const char *letters = guards->fragment_letters->str;

    for (const char *at = strpbrk(name, letters); at; at = strpbrk(at + 1, letters))
        if (starts_with_secret_fragment(guards, at))
            return true;

    return guards->has_secret_without_fragment;
}

static const Rule *find_original(const Guards *guards, const char *name) {
    const Rule *guard = find(guards, LIST_READ, name);
    return guard && !find(guards, LIST_EXCEPT, name) ? guard : NULL;
}

static bool is_copy_suffix(const char *suffix) {
    for (size_t i = 0; i < G_N_ELEMENTS(copy_suffixes); i++)
        if (fnmatch(copy_suffixes[i], suffix, FNM_CASEFOLD) == 0)
            return true;
    return false;
}

/* The guard of a secret whose name is `name` less a copy's suffix, or less nothing. */
static const Rule *find_before_suffix(const Guards *guards, const char *name) {
    g_autofree char *original = g_strdup(name);

    for (size_t length = strlen(name); length > 0; length--) {
        if (name[length] && !strchr(COPY_SUFFIX_STARTS, name[length]))
            continue;

        original[length] = '\0';
        const Rule *guard = find_original(guards, original);
        if (guard && is_copy_suffix(name + length))
            return guard;
    }
    return NULL;
}

/* File managers put their mark before the extension: "app (copy).key". Returns NULL for a name with no such mark. */
static char *without_inner_mark(const char *name) {
    size_t stem_length = strcspn(name, " (");
    const char *extension = strchr(name + stem_length, '.');
    if (!extension)
        return NULL;

    return g_strdup_printf("%.*s%s", (int)stem_length, name, extension);
}

/* The guard of the secret of which this is a copy, or NULL. */
static const Rule *find_copied_secret(const Guards *guards, const char *name) {
    for (size_t i = 0; i < G_N_ELEMENTS(copy_prefixes); i++) {
        if (!g_str_has_prefix(name, copy_prefixes[i]))
            continue;

        const Rule *guard = find_before_suffix(guards, name + strlen(copy_prefixes[i]));
        if (guard)
            return guard;
    }

    g_autofree char *unmarked = without_inner_mark(name);
    return unmarked ? find_before_suffix(guards, unmarked) : NULL;
}

/* The guard of the secret that has this name, or of which this is a copy; or NULL. */
static const Rule *find_secret(const Guards *guards, const char *name) {
    if (!may_be_secret(guards, name))
        return NULL;

    const Rule *guard = find(guards, LIST_READ, name);
    if (!guard)
        guard = find_copied_secret(guards, name);

    return guard && !find(guards, LIST_EXCEPT, name) ? guard : NULL;
}

static const Rule *match_read(const Guards *guards, const Rule *allow, const char *path) {
    const char *name = strrchr(path, '/') + 1;
    const Rule *guard = find_secret(guards, name);
    if (!guard || is_lifted(guards, path))
        return NULL;

    for (const char *folder = part_below(allow, path); folder && folder < name; folder = after_name(folder))
        if (find(guards, LIST_DEPENDENCIES, folder))
            return NULL;
    return guard;
}

/* Git directories */

static bool is_listed_git_data(const char *relative, const void *guards) {
    return find(guards, LIST_GIT_DATA, relative) != NULL;
}

/* `inside` is a path in a git directory, or NULL for the directory itself. */
static bool is_git_data(const Guards *guards, const char *inside) {
    return inside && git_is_data(inside, is_listed_git_data, guards);
}

/* Whether a git directory that guards_add_git_dir() named is what stands in the way. */
static bool touches_known_git_dir(const Guards *guards, const Rule *allow, const char *path, bool subtree) {
    /* A project may have hundreds of submodules, and most paths are near none of their git directories. */
    const char *top = guards->git_dirs_top;
    if (!top || (!path_within(path, top) && !path_within(top, path)))
        return false;

    for (guint i = 0; i < guards->git_dirs->len; i++) {
        const char *git_dir = guards->git_dirs->pdata[i];
        bool touches = subtree && path_within(git_dir, path);
        if (path_below(path, git_dir))
            touches = !is_git_data(guards, path + strlen(git_dir) + 1);

        /* A bare repository's worktrees often lie inside it. */
        if (touches && !path_below(allow->target, git_dir))
            return true;
    }
    return false;
}

/* Whether the part of `path` that comes before `inside` is a working tree that guards_add_worktree() named. */
static bool is_known_worktree(const Guards *guards, const char *path, const char *inside) {
    size_t length = inside - 1 - path;

    for (guint i = 0; i < guards->worktrees->len; i++) {
        const char *worktree = guards->worktrees->pdata[i];
        if (strlen(worktree) == length && strncmp(worktree, path, length) == 0)
            return true;
    }
    return false;
}

/* Whether `rest`, a tail of `path`, is a hook or setting of a bare repository, or would turn a folder into one. */
static bool touches_bare_repository(const Guards *guards, const char *path, const char *rest) {
    if (!git_starts_with_bare_name(rest))
        return false;

    const char *inside = after_name(rest);
    if (!inside)
        return false;
    if (is_known_worktree(guards, path, inside))
        return git_is_head(inside);

    return git_is_hook_or_setting(inside);
}

/* Files that would run later */

/* A write pattern that leads through `rest`, as .vscode/tasks.json does through .vscode; or NULL. */
static const Rule *find_guard_below(const Guards *guards, const char *rest) {
    size_t length = strlen(rest);

    for (const Pattern *pattern = guards->by_letter[LIST_WRITE][first_letter(rest)]; pattern; pattern = pattern->next)
        if (g_ascii_strncasecmp(pattern->rule.target, rest, length) == 0 && pattern->rule.target[length] == '/')
            return &pattern->rule;
    return NULL;
}

static const Rule *find_write_guard(const Guards *guards, const char *rest, bool subtree) {
    const Rule *guard = find(guards, LIST_WRITE, rest);
    if (!guard && subtree)
        guard = find_guard_below(guards, rest);

    return guard && !find(guards, LIST_EXCEPT, rest) ? guard : NULL;
}

/*
 * A guard applies at any depth, so this tries each tail of the path in turn, from the longest, and the first that
 * says anything decides:
 *  - A git directory decides all below it: data is free, even a branch that is called .envrc, and the rest is guarded.
 *  - In a bare repository, which is known only by how its name ends, the hooks and settings are guarded.
 *  - The write list applies until a dependency folder has been passed, unless the project has lifted it. The two kinds
 *    above still apply then.
 *
 * Where a project lies is no reason to guard it, so its tails start below it. Where a granted folder lies is no reason
 * not to, so its tails start at the root: a grant for .vscode leaves tasks.json guarded. In both, only a dependency
 * folder below the allowed tree counts.
 */
static const Rule *match_write_by_name(const Guards *guards, const Rule *allow, const char *path, bool subtree) {
    const char *below = part_below(allow, path);
    bool only_git_applies = is_lifted(guards, path);

    for (const char *rest = allow->deliberate ? path + 1 : below; rest; rest = after_name(rest)) {
        const Rule *git_dir = find(guards, LIST_GIT, rest);
        if (git_dir && !is_git_data(guards, after_name(rest)))
            return git_dir;

        /* Spelled in another case it may be an ordinary folder, in which the other guards must still apply. */
        if (git_dir && fnmatch(git_dir->target, rest, MATCH_NAMES) == 0)
            return NULL;

        if (guards->git_guard && touches_bare_repository(guards, path, rest))
            return guards->git_guard;
        if (only_git_applies)
            continue;

        const Rule *guard = find_write_guard(guards, rest, subtree);
        if (guard)
            return guard;

        only_git_applies = rest >= below && find(guards, LIST_DEPENDENCIES, rest);
    }
    return NULL;
}

static const Rule *match_write(const Guards *guards, const Rule *allow, const char *path, bool subtree) {
    if (!guards->git_guard)
        return match_write_by_name(guards, allow, path, subtree);

    if (touches_known_git_dir(guards, allow, path, subtree))
        return guards->git_guard;

    /*
     * A grant lifts the guard that its own target falls under. A prompt may offer a known git directory as one folder,
     * so that folder falls under none, and the grant leaves the hooks in it guarded.
     */
    bool is_granted_folder = allow->deliberate && g_str_equal(path, allow->target);
    if (is_granted_folder && g_ptr_array_find_with_equal_func(guards->git_dirs, path, g_str_equal, NULL))
        return NULL;

    if (allow->is_git_dir && path_within(path, allow->target))
        return is_git_data(guards, part_below(allow, path)) ? NULL : guards->git_guard;

    /* With a HEAD, and a .git that it finds broken, git takes the project's top for a repository and obeys ./config. */
    const char *below = part_below(allow, path);
    if (git_is_head(below) && (!allow->deliberate || is_known_worktree(guards, path, below)))
        return guards->git_guard;

    return match_write_by_name(guards, allow, path, subtree);
}

/*
 * git refs migrate moves whole folders of data into place. Only a symlink there could redirect anything, since what a
 * moved folder holds is judged name by name. So a real folder of a git directory is as free as the refs inside it.
 */
static const Rule *match_folder_write(const Guards *guards, const Rule *allow, const char *path, bool subtree) {
    const Rule *guard = match_write(guards, allow, path, subtree);
    if (!guard || !guard->is_git_dir || !git_is_ref_store(path))
        return guard;

    g_autofree char *inside = g_build_filename(path, "any", NULL);
    return match_write(guards, allow, inside, subtree) ? guard : NULL;
}

const Rule *guards_match(const Guards *guards, Kind kind, const Rule *allow, const char *path, const Query *query) {
    if (kind == KIND_READ)
        return query->is_directory ? NULL : match_read(guards, allow, path);

    if (query->is_directory)
        return match_folder_write(guards, allow, path, query->subtree);
    return match_write(guards, allow, path, query->subtree);
}

static bool starts_a_pattern(const Pattern *chain, const char *name) {
    for (const Pattern *pattern = chain; pattern; pattern = pattern->next)
        if (fnmatch(pattern->first_name, name, FNM_CASEFOLD) == 0)
            return true;
    return false;
}

bool guards_is_template(const Guards *guards, const char *path) {
    return find(guards, LIST_TEMPLATE, strrchr(path, '/') + 1) && !is_lifted(guards, path);
}

bool guards_may_match(const Guards *guards, const char *name) {
    if (find_secret(guards, name) || (may_be_secret(guards, name) && find(guards, LIST_TEMPLATE, name)))
        return true;
    if (find(guards, LIST_GIT, name) || git_starts_with_bare_name(name))
        return true;
    if (guards->git_dirs->len > 0 && g_hash_table_contains(guards->git_dir_names, name))
        return true;
    if (starts_a_pattern(guards->by_letter[LIST_WRITE][first_letter(name)], name))
        return true;

    return starts_a_pattern(guards->by_letter[LIST_WRITE][STARTS_WITH_WILDCARD], name);
}

bool guards_is_dependency_dir(const Guards *guards, const char *name) {
    return find(guards, LIST_DEPENDENCIES, name) != NULL;
}

bool guards_is_inert_key(const Guards *guards, const char *key) {
    return find(guards, LIST_GIT_KEY, key) != NULL;
}

bool guards_is_inert_switch(const Guards *guards, const char *key) {
    return find(guards, LIST_GIT_SWITCH, key) != NULL;
}

guint guards_fingerprint(const Guards *guards) {
    return guards->fingerprint;
}
