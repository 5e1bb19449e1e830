#include "policy/config/near_match.h"

#include "base/path.h"

#include <string.h>

enum {
    MAX_COMPARISONS = 100 * 1000, /* A cloned repository chooses both its rules and its names. */
    SHORTEST_WITH_ONE_EDIT = 3,
    SHORTEST_WITH_OTHER_INITIAL = 6,
    SHORTEST_WITH_TWO_EDITS = 8,
    NOT_SIMILAR = 100,
};

typedef struct {
    char *text;
    char *folded;
} Name;

struct NearMatcher {
    GHashTable *listings; /* a folder → a GArray of the Names in it */
    guint comparisons_left;
};

/* The letters and digits of a name, so that case, punctuation and the encoding of accents make no difference. */
static char *fold(const char *name) {
    g_autofree char *valid = g_utf8_make_valid(name, -1);
    g_autofree char *normal = g_utf8_normalize(valid, -1, G_NORMALIZE_NFKD);

    GString *folded = g_string_new("");
    for (const char *at = normal; *at; at = g_utf8_next_char(at)) {
        gunichar character = g_utf8_get_char(at);
        if (g_unichar_isalnum(character))
            g_string_append_unichar(folded, g_unichar_tolower(character));
    }
    return g_string_free(folded, FALSE);
}

static Name name_new(const char *text) {
    return (Name){.text = g_strdup(text), .folded = fold(text)};
}

static void name_clear(Name *name) {
    g_free(name->text);
    g_free(name->folded);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Name, name_clear)

NearMatcher *near_matcher_new(void) {
    NearMatcher *matcher = g_new0(NearMatcher, 1);
    matcher->listings = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, (GDestroyNotify)g_array_unref);
    matcher->comparisons_left = MAX_COMPARISONS;
    return matcher;
}

void near_matcher_free(NearMatcher *matcher) {
    g_hash_table_unref(matcher->listings);
    g_free(matcher);
}

/* A folder that cannot be listed gives no names. */
static GArray *read_names(const char *folder, guint most) {
    GArray *names = g_array_new(FALSE, FALSE, sizeof(Name));
    g_array_set_clear_func(names, (GDestroyNotify)name_clear);

    g_autoptr(GDir) directory = g_dir_open(folder, 0, NULL);
    while (directory && names->len < most) {
        const char *text = g_dir_read_name(directory);
        if (!text)
            break;

        Name name = name_new(text);
        g_array_append_val(names, name);
    }
    return names;
}

static const GArray *names_in(NearMatcher *matcher, const char *folder) {
    GArray *names = g_hash_table_lookup(matcher->listings, folder);
    if (!names) {
        names = read_names(folder, matcher->comparisons_left);
        g_hash_table_insert(matcher->listings, g_strdup(folder), names);
    }
    return names;
}

/* Whether at most `edits` insertions, removals, changes or swaps of neighbours turn one text into the other. */
static bool is_within_edits(const char *one, const char *other, guint edits) {
    while (*one && *one == *other) {
        one++;
        other++;
    }
    if (!*one || !*other)
        return strlen(one) + strlen(other) <= edits;
    if (edits == 0)
        return false;

    if (is_within_edits(one + 1, other, edits - 1))
        return true;
    if (is_within_edits(one, other + 1, edits - 1))
        return true;
    if (is_within_edits(one + 1, other + 1, edits - 1))
        return true;

    bool is_swap = one[0] == other[1] && one[1] == other[0];
    return is_swap && is_within_edits(one + 2, other + 2, edits - 1);
}

/* Short names that differ in their first letter are mostly different things: .ssh and .zsh, .env and .venv. */
static guint edits_allowed(const char *one, const char *other) {
    size_t length = MAX(strlen(one), strlen(other));
    if (length >= SHORTEST_WITH_TWO_EDITS)
        return 2;
    if (length >= SHORTEST_WITH_OTHER_INITIAL)
        return 1;
    if (length >= SHORTEST_WITH_ONE_EDIT && one[0] == other[0])
        return 1;
    return 0;
}

/* What follows a hidden name is seldom an extension: .env.example is not .env. */
static bool lacks_only_extension(const char *written, const char *found) {
    if (strchr(written, '.') || !g_str_has_prefix(found, written))
        return false;
    return found[strlen(written)] == '.';
}

/* Lower is closer. */
static guint distance(const Name *written, const Name *found) {
    if (!written->folded[0] || !found->folded[0])
        return NOT_SIMILAR;

    guint allowed = edits_allowed(written->folded, found->folded);
    for (guint edits = 0; edits <= allowed; edits++) {
        if (is_within_edits(written->folded, found->folded, edits))
            return edits;
    }

    if (lacks_only_extension(written->text, found->text))
        return allowed + 1;
    return NOT_SIMILAR;
}

static const char *closest_name(NearMatcher *matcher, const char *folder, const char *text) {
    g_auto(Name) written = name_new(text);
    const GArray *names = names_in(matcher, folder);
    guint count = MIN(names->len, matcher->comparisons_left);
    matcher->comparisons_left -= count;

    const char *closest = NULL;
    guint least = NOT_SIMILAR;
    for (guint i = 0; i < count; i++) {
        const Name *found = &g_array_index(names, Name, i);
        guint this_distance = distance(&written, found);
        if (this_distance < least) {
            least = this_distance;
            closest = found->text;
        }
    }
    return closest;
}

char *near_match_first_missing(const char *path) {
    char *missing = path_step("/", path);
    while (path_below(path, missing) && access(missing, F_OK) == 0) {
        char *deeper = path_step(missing, path);
        g_free(missing);
        missing = deeper;
    }
    return missing;
}

char *near_match_find(NearMatcher *matcher, const char *path, const char *missing) {
    g_autofree char *folder = g_path_get_dirname(missing);
    g_autofree char *name = g_path_get_basename(missing);
    const char *closest = closest_name(matcher, folder, name);
    if (!closest)
        return NULL;

    const char *rest = path + strlen(missing);
    return g_build_filename(folder, closest, rest, NULL);
}
