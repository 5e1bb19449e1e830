#include "policy/rules/temp_names.h"

#include "base/path.h"

#include <fnmatch.h>
#include <string.h>

#define ALPHANUMERIC G_CSET_a_2_z G_CSET_A_2_Z G_CSET_DIGITS
#define VIM_PROBE "4913"

enum { RANDOM_LENGTH = 6 };

/* What an editor puts before and after a file's name. */
typedef struct {
    const char *prefix;
    const char *suffix; /* a pattern */
    size_t suffix_length;
} Form;

/* Where the prefix is a dot, a name that starts with one already may not get a second. */
static const Form forms[] = {
    {".", ".sw[a-px]", 4},
    {".", ".swpx", 5},
    {".", ".un~", 4},      /* Vim */
    {".", ".kate-swp", 9}, /* Kate */
    {"#", "#", 1},
    {".#", "", 0},            /* Emacs */
    {"", "___jb_???___", 12}, /* JetBrains */
};

static const char *last_name(const char *path) {
    return strrchr(path, '/') + 1;
}

/* Such as "backup", "Prod01", "STAGE2" or "202401". One random ending in thirty looks like that too. */
static bool looks_like_a_word(const char *text) {
    size_t letters = strspn(text, G_CSET_A_2_Z);
    if (letters <= 1)
        letters += strspn(text + letters, G_CSET_a_2_z);

    const char *digits = text + letters;
    return digits[strspn(digits, G_CSET_DIGITS)] == '\0';
}

bool temp_name_has_random_end(const char *path) {
    const char *name = last_name(path);
    const char *dot = strrchr(name, '.');
    if (!dot || dot == name)
        return false;

    const char *end = dot + 1;
    return strlen(end) == RANDOM_LENGTH && strspn(end, ALPHANUMERIC) == RANDOM_LENGTH && !looks_like_a_word(end);
}

/* Adds the file beside `path` that is named by `length` bytes of `name`. */
static void add_owner(GPtrArray **owners, const char *path, const char *name, size_t length) {
    if (length == 0 || path_name_is_dot(name, length) || path_name_is_dot_dot(name, length))
        return;

    if (!*owners)
        *owners = g_ptr_array_new_null_terminated(2, NULL, TRUE);
    g_ptr_array_add(*owners, g_strdup_printf("%.*s%.*s", (int)(last_name(path) - path), path, (int)length, name));
}

static void add_owners_by_form(GPtrArray **owners, const char *path, const Form *form) {
    const char *name = last_name(path);
    if (!g_str_has_prefix(name, form->prefix))
        return;

    size_t length = strlen(name);
    size_t prefix_length = strlen(form->prefix);
    if (length <= prefix_length + form->suffix_length)
        return;

    size_t stem_length = length - form->suffix_length;
    if (name[stem_length] != form->suffix[0] || fnmatch(form->suffix, name + stem_length, 0) != 0)
        return;

    add_owner(owners, path, name + prefix_length, stem_length - prefix_length);
    if (g_str_equal(form->prefix, "."))
        add_owner(owners, path, name, stem_length);
}

/* rsync hides the name as well. */
static void add_owners_by_random_end(GPtrArray **owners, const char *path) {
    const char *name = last_name(path);
    size_t stem_length = strrchr(name, '.') - name;

    if (name[0] == '.')
        add_owner(owners, path, name + 1, stem_length - 1);
    add_owner(owners, path, name, stem_length);
}

/* A name from path_new_sibling_name() goes with its file even if that looks like a copy, as a.backup.ini does. */
static void add_owner_by_own_end(GPtrArray **owners, const char *path, const char *sibling) {
    const char *name = last_name(path);
    const char *end = strrchr(name, '.');
    if (!end || fnmatch(".tmp-????????", end, 0) != 0)
        return;

    size_t stem_length = end - name;
    if (stem_length != strlen(last_name(sibling)))
        add_owner(owners, path, name, stem_length);
}

GStrv temp_name_owners(const char *path) {
    /* This runs for every call on a file, so an ordinary name allocates nothing. */
    GPtrArray *owners = NULL;
    for (size_t i = 0; i < G_N_ELEMENTS(forms) && !owners; i++)
        add_owners_by_form(&owners, path, &forms[i]);

    g_autofree char *sibling = owners ? NULL : path_sibling_owner(path);
    if (sibling) {
        add_owner_by_own_end(&owners, path, sibling);
        add_owner(&owners, path, last_name(sibling), strlen(last_name(sibling)));
    }

    if (!owners && temp_name_has_random_end(path))
        add_owners_by_random_end(&owners, path);

    return owners ? (GStrv)g_ptr_array_free(owners, FALSE) : NULL;
}

bool temp_name_is_anonymous(const char *path) {
    static const struct {
        const char *prefix;
        size_t random_length;
    } makers[] = {
        {"sed", 6},             /* sed -i */
        {"XX", 6},              /* perl -i */
        {"tmp.", 10},           /* mktemp */
        {"tmp", 8},             /* Python */
        {".tmp", 6},            /* Rust */
        {".goutputstream-", 6}, /* GLib */
        {".merge_file_", 6},    /* git */
    };

    const char *name = last_name(path);
    for (size_t i = 0; i < G_N_ELEMENTS(makers); i++) {
        if (!g_str_has_prefix(name, makers[i].prefix))
            continue;

        const char *end = name + strlen(makers[i].prefix);
        if (strlen(end) == makers[i].random_length && strspn(end, ALPHANUMERIC "_") == makers[i].random_length)
            return true;
    }
    return false;
}

bool temp_name_is_probe(const char *path) {
    return g_str_equal(last_name(path), VIM_PROBE);
}
