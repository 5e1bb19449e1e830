#include "policy/rules/secrets.h"

#include <fnmatch.h>
#include <string.h>

#define MASK "***"
#define NAME_CHARACTERS G_CSET_a_2_z G_CSET_A_2_Z G_CSET_DIGITS "_-."
#define SPACE " \t\r\n"

enum {
    SHORTEST_VALUE = 6, /* A shorter one, such as "true", would be found everywhere. */
    SHORTEST_OPAQUE = 24,
    LONGEST_COMMAND = 4096,
};

static bool name_is_secret(const char *name) {
    static const char *const anywhere[] = {"TOKEN",      "SECRET",     "PASSWORD", "PASSWD",
                                           "PASSPHRASE", "CREDENTIAL", "APIKEY"};
    static const char *const words[] = {"KEY", "KEYS", "PASS", "PAT", "AUTH", "DSN", "COOKIE", "JWT", "WEBHOOK", NULL};
    /* Paths, switches and limits, whose targets the policy guards where that is needed. */
    static const char *const harmless[] = {"SSH_AUTH_SOCK", "TOKENIZERS_*", "*_TOKENS", "GIT_CONFIG_KEY_*",
                                           "PASSWORD_STORE_DIR"};
    g_autofree char *upper = g_strdelimit(g_ascii_strup(name, -1), "-.", '_');
    bool secret = g_str_has_suffix(upper, "_PWD");
    for (size_t i = 0; i < G_N_ELEMENTS(anywhere); i++)
        secret = secret || strstr(upper, anywhere[i]);
    g_auto(GStrv) parts = g_strsplit(upper, "_", -1);
    for (char **part = parts; *part; part++)
        secret = secret || g_strv_contains(words, *part);
    for (size_t i = 0; secret && i < G_N_ELEMENTS(harmless); i++)
        secret = fnmatch(harmless[i], upper, 0) != 0;
    return secret;
}

/* The password of the first URL in `text`, or NULL. */
static char *url_password(const char *text) {
    const char *scheme = strstr(text, "://");
    if (!scheme)
        return NULL;
    const char *authority = scheme + strlen("://");
    const char *at = memrchr(authority, '@', strcspn(authority, "/ "));
    const char *colon = at ? memchr(authority, ':', at - authority) : NULL;
    return colon ? g_strndup(colon + 1, at - colon - 1) : NULL;
}

bool secrets_in_variable(const char *name, const char *value) {
    g_autofree char *password = url_password(value);
    return password || name_is_secret(name);
}

static int longer_first(gconstpointer one, gconstpointer other) {
    return (int)strlen(*(char *const *)other) - (int)strlen(*(char *const *)one);
}

/* A variable that names a key file holds no secret itself, and the log should show who read that file. */
static void add_value(GPtrArray *values, const char *value) {
    if (value && strlen(value) >= SHORTEST_VALUE && (value[0] != '/' || access(value, F_OK) < 0))
        g_ptr_array_add(values, g_strdup(value));
}

GStrv secrets_values(char *const *environment) {
    GPtrArray *values = g_ptr_array_new_null_terminated(1, NULL, TRUE);
    for (; *environment; environment++) {
        g_auto(GStrv) parts = g_strsplit(*environment, "=", 2);
        if (g_strv_length(parts) < 2)
            continue;
        g_autofree char *password = url_password(parts[1]);
        add_value(values, password);
        add_value(values, name_is_secret(parts[0]) ? parts[1] : NULL);
    }
    g_ptr_array_sort(values, longer_first);
    return (GStrv)g_ptr_array_free(values, FALSE);
}

/* Returns where the mask ends. */
static gsize mask(GString *text, gsize start, gsize length) {
    if (length == 0)
        return start;
    g_string_insert(g_string_erase(text, (gssize)start, (gssize)length), (gssize)start, MASK);
    return start + strlen(MASK);
}

/* Without regard to case, since a host name has lost it. */
static void mask_value(GString *text, const char *value) {
    for (const char *found = strcasestr(text->str, value); found;) {
        gsize end = mask(text, found - text->str, strlen(value));
        found = strcasestr(text->str + end, value);
    }
}

/* What each pattern matches after \K is a secret. */
static void mask_shapes(GString *text) {
    static const char pattern[] =
        "(?<![A-Za-z0-9])(?:(?:gh[pousr]_|github_pat_|glpat-|sk-|[sr]k_live_|[sr]k_test_|xox[a-z]-|npm_|pypi-|hf_|"
        "gsk_|xai-|AIza|ya29\\.)(?=[\\w-]{0,256}[A-Z0-9])[\\w-]{20,}+"
        "|A[KS]IA[A-Z0-9]{16}|eyJ[\\w-]{8,1024}+\\.[\\w-]++\\.[\\w-]*+)"
        "|-----BEGIN [A-Z ]{0,20}PRIVATE KEY-----\\K(?s:.)++"
        "|(?i:authorization|cookie): *+\\K[^'\"\\n]++"
        "|Bearer ++\\K[\\w.~+/=-]{8,}+"
        "|(?:^| )(?:-u|--user|--proxy-user)[ =]?['\"]?[A-Za-z][^\\s:]{0,256}+:\\K[^\\s'\"]++"
        "|://?[^\\s/:@]{0,256}+:\\K[^\\s/]{1,4096}(?=@)" /* A path has only one of a URL's slashes. */
        "|https?://?\\K[^\\s/:@]{1,4096}+(?=@)";
    static GRegex *shapes;
    if (g_once_init_enter(&shapes))
        g_once_init_leave(&shapes, g_regex_new(pattern, G_REGEX_RAW | G_REGEX_OPTIMIZE, 0, NULL));
    g_autofree char *clean = g_regex_replace_literal(shapes, text->str, -1, 0, MASK, 0, NULL);
    g_string_assign(text, clean ?: MASK);
}

/* Login links carry their secrets under any name, so a URL keeps no query, no fragment and no long opaque name. */
static gsize mask_url(GString *text, gsize at) {
    at += strcspn(text->str + at, "/?#" SPACE);
    while (text->str[at] == '/') {
        const char *name = text->str + ++at;
        gsize length = strcspn(name, "/?#" SPACE);
        bool is_opaque = strspn(name, G_CSET_a_2_z G_CSET_A_2_Z G_CSET_DIGITS "_-") >= SHORTEST_OPAQUE &&
                         strcspn(name, G_CSET_DIGITS "/") < length;
        at = is_opaque ? mask(text, at, length) : at + length;
    }
    bool has_more = text->str[at] == '?' || text->str[at] == '#';
    return has_more ? mask(text, at + 1, strcspn(text->str + at + 1, SPACE)) : at;
}

/* In a path, a value ends with its component, so that a run cannot hide the rest. */
static gsize mask_word(GString *text, gsize at) {
    const char *word = text->str + at;
    if (*word != '"' && *word != '\'')
        return mask(text, at, strcspn(word, text->str[0] == '/' ? "/" : SPACE));
    gsize length = 0;
    for (const char *inner = word + 1; inner[length] && inner[length] != *word;)
        length += 1 + (inner[length] == '\\' && inner[length + 1]);
    return mask(text, at + 1, length);
}

static bool starts_with_secret_name(const char *text) {
    g_autofree char *name = g_strndup(text, strspn(text, NAME_CHARACTERS));
    return name_is_secret(name);
}

/* How far it is from the end of a name to its value in NAME=VALUE, NAME: VALUE, "NAME":VALUE or --NAME VALUE; or 0. */
static gsize separator_length(const char *name, const char *end) {
    if (*end == '=')
        return 1;
    gsize colon = g_str_has_prefix(end, "\":") ? 2 : g_str_has_prefix(end, ": ");
    gsize length = colon + strspn(end + colon, " ");
    return colon || (name[0] == '-' && end[length] != '-') ? length : 0;
}

static void mask_named(GString *text) {
    for (gsize at = 0; at < text->len;) {
        const char *name = text->str + at;
        gsize length = strspn(name, NAME_CHARACTERS), separator = separator_length(name, name + length);
        if (length && g_str_has_prefix(name + length, "://") && !g_str_has_prefix(name, "file"))
            at = mask_url(text, at + length + strlen("://"));
        else if (separator && starts_with_secret_name(name))
            at = mask_word(text, at + length + separator);
        else
            at += length ?: 1;
    }
}

char *secrets_scrub(const char *text, const char *const *values) {
    GString *clean = g_string_new(text);
    for (; values && *values; values++)
        mask_value(clean, *values);
    mask_shapes(clean);
    mask_named(clean);
    return g_string_free(clean, FALSE);
}

/* Unlike a text, an argument shows where a value with spaces ends. */
static char *scrub_argument(const char *previous, const char *argument, const char *const *values) {
    static const char *const logins[] = {"-u", "--user", "--proxy-user", NULL};
    gsize name = strspn(argument, NAME_CHARACTERS);
    bool follows_option = previous[0] == '-' && !previous[strspn(previous, NAME_CHARACTERS)];
    bool is_script = follows_option && previous[1] != '-' && g_str_has_suffix(previous, "c");
    if (follows_option && starts_with_secret_name(previous) && !g_str_has_prefix(argument, "--"))
        return g_strdup(MASK);
    if (!is_script && argument[name] == '=' && starts_with_secret_name(argument)) {
        g_autofree char *masked = g_strdup_printf("%.*s=" MASK, (int)name, argument);
        return secrets_scrub(masked, values); /* The name may hold one too. */
    }

    g_autoptr(GString) rest = g_string_new(argument);
    const char *colon = strchr(argument, ':');
    if (colon && g_strv_contains(logins, previous) && !g_ascii_isdigit(argument[0]) && colon[1] != '/')
        mask(rest, colon + 1 - argument, strlen(colon + 1));
    /* A space in front keeps a script that starts with a slash from passing for a path. */
    return g_strchug(secrets_scrub(g_string_prepend(rest, is_script ? " " : "")->str, values));
}

char *secrets_scrub_command(char *const *argv, char *const *values) {
    GString *line = g_string_new("");
    for (size_t i = 0; argv[i] && line->len <= LONGEST_COMMAND; i++) {
        g_autofree char *clean = scrub_argument(i ? argv[i - 1] : "", argv[i], (const char *const *)values);
        g_string_append_printf(line, i ? " %s" : "%s", clean);
    }
    if (line->len > LONGEST_COMMAND)
        g_string_append(g_string_truncate(line, LONGEST_COMMAND), "…");
    return g_string_free(line, FALSE);
}
