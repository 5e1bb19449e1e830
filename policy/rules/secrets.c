#include "policy/rules/secrets.h"

#include <fnmatch.h>
#include <string.h>

#define MASK "***"
#define OPAQUE_CHARACTERS G_CSET_a_2_z G_CSET_A_2_Z G_CSET_DIGITS "_-"
#define NAME_CHARACTERS OPAQUE_CHARACTERS "."
#define SPACE " \t\r\n"

enum {
    SHORTEST_VALUE = 6, /* A shorter one, such as "true", would be found everywhere. */
    SHORTEST_OPAQUE = 24,
    LONGEST_CHOICE = 24,
    LONGEST_AMOUNT = 10,
    LONGEST_COMMAND = 4096,
};

/* These three take a name in upper case, with "_" between its words. */
static bool has_secret_part(const char *name) {
    static const char *const parts[] = {"TOKEN", "SECRET", "PASSWORD", "PASSWD", "PASSPHRASE", "CREDENTIAL", "APIKEY"};
    for (size_t i = 0; i < G_N_ELEMENTS(parts); i++) {
        if (strstr(name, parts[i]))
            return true;
    }

    /* PWD by itself is the working directory. */
    return g_str_has_suffix(name, "_PWD");
}

/* These count only as whole words, since they are also in KEYBOARD, PATH and AUTHOR. */
static bool has_secret_word(const char *name) {
    static const char *const secret[] = {"KEY", "KEYS", "PASS", "PAT", "AUTH", "DSN", "COOKIE", "JWT", "WEBHOOK", NULL};
    g_auto(GStrv) words = g_strsplit(name, "_", -1);
    for (char **word = words; *word; word++) {
        if (g_strv_contains(secret, *word))
            return true;
    }
    return false;
}

/* These are paths, switches and limits. The policy guards what they lead to, where that is needed. */
static bool is_known_harmless(const char *name) {
    static const char *const patterns[] = {"SSH_AUTH_SOCK", "TOKENIZERS_*",  "TIKTOKEN_*_DIR",   "*_TOKENS",
                                           "*_AUTH_TYPE",   "*_SKIP_*_AUTH", "GIT_CONFIG_KEY_*", "PASSWORD_STORE_DIR"};
    for (size_t i = 0; i < G_N_ELEMENTS(patterns); i++) {
        if (fnmatch(patterns[i], name, 0) == 0)
            return true;
    }
    return false;
}

/* Takes the name of a variable, an option, a header or a JSON field. */
static bool name_is_secret(const char *name) {
    g_autofree char *upper = g_ascii_strup(name, -1);
    g_strdelimit(upper, "-.", '_');

    if (!has_secret_part(upper) && !has_secret_word(upper))
        return false;
    return !is_known_harmless(upper);
}

/* The password of the first URL in `text`, or NULL. */
static char *url_password(const char *text) {
    const char *after_scheme = strstr(text, "://");
    if (!after_scheme)
        return NULL;

    /* The last "@" ends the login, since a password may hold one too. */
    const char *authority = after_scheme + strlen("://");
    const char *at_sign = memrchr(authority, '@', strcspn(authority, "/ "));
    if (!at_sign)
        return NULL;

    const char *colon = memchr(authority, ':', at_sign - authority);
    if (!colon)
        return NULL;

    const char *password = colon + 1;
    return g_strndup(password, at_sign - password);
}

static bool is_made_of(const char *value, const char *characters, size_t longest) {
    size_t length = strspn(value, characters);
    return length > 0 && length <= longest && value[length] == '\0';
}

static bool is_boolean(const char *value) {
    static const char *const booleans[] = {"0", "1", "true", "false", "yes", "no", "on", "off", NULL};
    g_autofree char *lower = g_ascii_strdown(value, -1);
    return g_strv_contains(booleans, lower);
}

static bool is_duration(const char *value) {
    return g_regex_match_simple("^[0-9]{1,10} ?(ms|[smhdwy]|(second|minute|hour|day)s?)?$", value, G_REGEX_RAW, 0);
}

static bool is_local_url(const char *value) {
    return g_regex_match_simple("^https?://(localhost|127\\.0\\.0\\.1)(:[0-9]{1,5})?(/[a-z-]{0,14}){0,6}$", value,
                                G_REGEX_RAW, 0);
}

bool secrets_is_plain_setting(const char *name, const char *value) {
    static const char *const switches[] = {"SKIP",    "USE",      "NO",      "ENABLE",   "ENABLED",
                                           "DISABLE", "DISABLED", "REQUIRE", "REQUIRED", NULL};
    static const char *const places[] = {"DIR", "DIRECTORY", "FILE", "PATH", "HOME", "SOCK", "SOCKET", NULL};
    static const char *const choices[] = {"TYPE", "MODE", "METHOD", "PROVIDER", "BACKEND", "STORE", "SCHEME", NULL};
    static const char *const amounts[] = {"MS",     "SECONDS", "MINUTES", "TIMEOUT", "LIMIT",  "BUDGET",
                                          "LENGTH", "SIZE",    "COUNT",   "PORT",    "ROUNDS", NULL};
    static const char *const lifetimes[] = {"TTL", "EXPIRES", "EXPIRY", "EXPIRATION", "LIFETIME", "AGE", NULL};

    if (g_ascii_strcasecmp(value, "true") == 0 || g_ascii_strcasecmp(value, "false") == 0)
        return true;

    g_autofree char *upper = g_ascii_strup(name, -1);
    g_auto(GStrv) words = g_strsplit(upper, "_", -1);
    const char *last = "";
    for (char **word = words; *word; word++) {
        if (g_strv_contains(switches, *word) && is_boolean(value))
            return true;
        if (g_strv_contains(lifetimes, *word) && is_duration(value))
            return true;
        last = *word;
    }

    if (g_str_equal(last, "URL") || g_str_equal(last, "URI"))
        return is_local_url(value);
    if (g_strv_contains(places, last))
        return value[0] == '/' || g_str_has_prefix(value, "~/") || g_str_has_prefix(value, "./");
    if (g_strv_contains(choices, last))
        return is_made_of(value, G_CSET_a_2_z "_-", LONGEST_CHOICE);
    if (g_strv_contains(amounts, last))
        return is_made_of(value, G_CSET_DIGITS, LONGEST_AMOUNT);
    return false;
}

bool secrets_by_name(const char *name, const char *value) {
    return name_is_secret(name) && !secrets_is_plain_setting(name, value);
}

bool secrets_in_variable(const char *name, const char *value) {
    g_autofree char *password = url_password(value);
    return password || secrets_by_name(name, value);
}

/* Registries and forges take a token in place of a URL's user, with no password. */
static bool has_web_login(const char *text) {
    for (const char *url = strstr(text, "http"); url; url = strstr(url + 1, "http")) {
        const char *scheme_end = url + strspn(url, G_CSET_a_2_z);
        if (!g_str_has_prefix(scheme_end, "://"))
            continue;

        const char *authority = scheme_end + strlen("://");
        if (memchr(authority, '@', strcspn(authority, "/" SPACE)))
            return true;
    }
    return false;
}

bool secrets_in_git_setting(const char *key, const char *value) {
    g_autofree char *in_key = url_password(key);
    g_autofree char *in_value = url_password(value);
    if (in_key || in_value || has_web_login(key) || has_web_login(value))
        return true;

    /* Only the last part of a key says what its value is: credential.helper names a program. */
    const char *dot = strrchr(key, '.');
    const char *name = dot ? dot + 1 : key;
    if (name_is_secret(name))
        return !is_boolean(value);

    /* A header, or a helper's script, may carry one under a name of its own. */
    g_autofree char *scrubbed = secrets_scrub(value, NULL);
    return !strstr(value, "://") && !g_str_equal(scrubbed, value);
}

bool secrets_in_settings(const char *text) {
    if (has_web_login(text))
        return true;

    g_auto(GStrv) lines = g_strsplit(text, "\n", -1);
    for (char **line = lines; *line; line++) {
        g_autofree char *name = g_strndup(*line, strcspn(*line, "=:"));
        g_autofree char *password = url_password(*line);
        bool has_value = (*line)[strlen(name)] != '\0';
        if (password || (has_value && name_is_secret(g_strstrip(name))))
            return true;
    }
    return false;
}

static int longer_first(gconstpointer one, gconstpointer other) {
    size_t one_length = strlen(*(char *const *)one);
    size_t other_length = strlen(*(char *const *)other);
    return (int)other_length - (int)one_length;
}

static void add_value(GPtrArray *values, const char *value, PathExistsFunc exists) {
    if (strlen(value) < SHORTEST_VALUE)
        return;

    /* A variable that names a key file holds no secret itself, and the log should show who read that file. */
    if (value[0] == '/' && exists(value))
        return;
    g_ptr_array_add(values, g_strdup(value));
}

GStrv secrets_collect_values(char *const *environment, PathExistsFunc exists) {
    GPtrArray *values = g_ptr_array_new_null_terminated(1, NULL, TRUE);
    for (char *const *variable = environment; *variable; variable++) {
        const char *equals = strchr(*variable, '=');
        if (!equals)
            continue;
        g_autofree char *name = g_strndup(*variable, equals - *variable);
        const char *value = equals + 1;

        g_autofree char *password = url_password(value);
        if (password)
            add_value(values, password, exists);
        if (secrets_by_name(name, value))
            add_value(values, value, exists);
    }

    /* One secret may be part of another, which has to be masked as a whole. */
    g_ptr_array_sort(values, longer_first);
    return (GStrv)g_ptr_array_free(values, FALSE);
}

/* Replaces a stretch of the text, unless it is empty. Returns the position after it. */
static gsize mask(GString *text, gsize start, gsize length) {
    if (length == 0)
        return start;

    g_string_erase(text, (gssize)start, (gssize)length);
    g_string_insert(text, (gssize)start, MASK);
    return start + strlen(MASK);
}

/* The search ignores case, since a secret that was put in a host name has lost it. */
static void mask_value(GString *text, const char *value) {
    const char *found = strcasestr(text->str, value);
    while (found) {
        gsize end = mask(text, found - text->str, strlen(value));
        found = strcasestr(text->str + end, value);
    }
}

/*
 * What an alternative matches after its \K is a secret; without a \K, all of it is. The repeats are bounded or
 * possessive, since a run chooses the text and must not be able to make the match slow.
 */
static const char secret_shapes[] =
    /* Tokens with a well-known prefix, AWS's key IDs and JSON web tokens. */
    "(?<![A-Za-z0-9])(?:(?:gh[pousr]_|github_pat_|glpat-|sk-|[sr]k_live_|[sr]k_test_|xox[a-z]-|npm_|pypi-|hf_|"
    "gsk_|xai-|AIza|ya29\\.)(?=[\\w-]{0,256}[A-Z0-9])[\\w-]{20,}+"
    "|A[KS]IA[A-Z0-9]{16}|eyJ[\\w-]{8,1024}+\\.[\\w-]++\\.[\\w-]*+)"
    /* A private key, to the end of the text. */
    "|-----BEGIN [A-Z ]{0,20}PRIVATE KEY-----\\K(?s:.)++"
    /* HTTP headers. */
    "|(?i:authorization|cookie): *+\\K[^'\"\\n]++"
    "|Bearer ++\\K[\\w.~+/=-]{8,}+"
    /* The password in curl's login options. */
    "|(?:^| )(?:-u|--user|--proxy-user)[ =]?['\"]?[A-Za-z][^\\s:]{0,256}+:\\K[^\\s'\"]++"
    /* A URL's password, or a token in place of its user. A URL that was used as a path has only one slash. */
    "|://?[^\\s/:@]{0,256}+:\\K[^\\s/]{1,4096}(?=@)"
    "|https?://?\\K[^\\s/:@]{1,4096}+(?=@)";

static void mask_shapes(GString *text) {
    static GRegex *shapes;
    if (g_once_init_enter(&shapes))
        g_once_init_leave(&shapes, g_regex_new(secret_shapes, G_REGEX_RAW | G_REGEX_OPTIMIZE, 0, NULL));

    /* If the search fails, nothing of the text is kept. */
    g_autofree char *clean = g_regex_replace_literal(shapes, text->str, -1, 0, MASK, 0, NULL);
    g_string_assign(text, clean ? clean : MASK);
}

/* Whether one name in a URL's path looks like a token: long, and with a digit. */
static bool is_opaque(const char *name, gsize length) {
    if (strspn(name, OPAQUE_CHARACTERS) < SHORTEST_OPAQUE)
        return false;
    return strcspn(name, G_CSET_DIGITS "/") < length;
}

/*
 * Login links carry their secrets under any name, so a URL keeps no query, no fragment and no long opaque name.
 * Takes the position of the host, and returns the one after the URL.
 */
static gsize mask_url(GString *text, gsize host) {
    gsize at = host + strcspn(text->str + host, "/?#" SPACE);
    while (text->str[at] == '/') {
        at++;
        gsize length = strcspn(text->str + at, "/?#" SPACE);
        if (is_opaque(text->str + at, length))
            at = mask(text, at, length);
        else
            at += length;
    }

    if (text->str[at] != '?' && text->str[at] != '#')
        return at;
    at++;
    return mask(text, at, strcspn(text->str + at, SPACE));
}

/* The length of what follows the quote at the start of `word`, up to the closing one or the end. */
static gsize quoted_length(const char *word) {
    const char *inner = word + 1;
    gsize length = 0;
    while (inner[length] && inner[length] != word[0]) {
        bool is_escape = inner[length] == '\\' && inner[length + 1];
        length += is_escape ? 2 : 1;
    }
    return length;
}

/* Masks the word that starts at `at`, and returns the position after the mask. */
static gsize mask_word(GString *text, gsize at) {
    const char *word = text->str + at;
    if (*word == '"' || *word == '\'')
        return mask(text, at + 1, quoted_length(word));

    /* In a path, a value ends with its component, so that a run cannot hide the rest. */
    bool is_path = text->str[0] == '/';
    return mask(text, at, strcspn(word, is_path ? "/" : SPACE));
}

static bool starts_with_secret_name(const char *text) {
    g_autofree char *name = g_strndup(text, strspn(text, NAME_CHARACTERS));
    return name_is_secret(name);
}

/* How far it is from the end of a name to its value in NAME=VALUE, NAME: VALUE, "NAME":VALUE or --NAME VALUE; or 0. */
static gsize separator_length(const char *name, const char *end) {
    if (*end == '=')
        return 1;
    if (g_str_has_prefix(end, "\":"))
        return 2 + strspn(end + 2, " ");
    if (g_str_has_prefix(end, ": "))
        return 1 + strspn(end + 1, " ");
    if (name[0] != '-')
        return 0;

    /* An option that another option follows has no value. */
    gsize spaces = strspn(end, " ");
    if (end[spaces] == '-')
        return 0;
    return spaces;
}

/* A file URL is a path, which the log should show. */
static bool starts_network_url(const char *scheme, gsize length) {
    if (length == 0 || !g_str_has_prefix(scheme + length, "://"))
        return false;
    return !g_str_has_prefix(scheme, "file");
}

/* Masks what the name at `at` introduces, if that is a URL or a secret. Returns the position of the next name. */
static gsize mask_after_name(GString *text, gsize at) {
    const char *name = text->str + at;
    gsize length = strspn(name, NAME_CHARACTERS);
    if (starts_network_url(name, length))
        return mask_url(text, at + length + strlen("://"));

    gsize separator = separator_length(name, name + length);
    if (separator > 0 && starts_with_secret_name(name))
        return mask_word(text, at + length + separator);

    return at + MAX(length, 1);
}

char *secrets_scrub(const char *text, const char *const *values) {
    GString *clean = g_string_new(text);
    for (const char *const *value = values; value && *value; value++)
        mask_value(clean, *value);

    mask_shapes(clean);

    gsize at = 0;
    while (at < clean->len)
        at = mask_after_name(clean, at);
    return g_string_free(clean, FALSE);
}

/* Whether an argument is an option alone, with no value attached. */
static bool is_bare_option(const char *argument) {
    return argument[0] == '-' && argument[strspn(argument, NAME_CHARACTERS)] == '\0';
}

/* Such as the -c or -ec of a shell. */
static bool introduces_script(const char *option) {
    if (!is_bare_option(option) || option[1] == '-')
        return false;
    return g_str_has_suffix(option, "c");
}

static bool is_value_of_secret_option(const char *previous, const char *argument) {
    if (!is_bare_option(previous) || g_str_has_prefix(argument, "--"))
        return false;
    return starts_with_secret_name(previous);
}

/* Where the password starts in the USER:PASSWORD after a login option, or NULL. UID:GID and URLs have none. */
static const char *login_password(const char *previous, const char *argument) {
    static const char *const options[] = {"-u", "--user", "--proxy-user", NULL};
    if (!g_strv_contains(options, previous) || g_ascii_isdigit(argument[0]))
        return NULL;

    const char *colon = strchr(argument, ':');
    if (!colon || colon[1] == '/')
        return NULL;
    return colon + 1;
}

static char *scrub_script(const char *script, const char *const *values) {
    /* A space in front keeps a script that starts with a slash from passing for a path. */
    g_autofree char *padded = g_strconcat(" ", script, NULL);
    return g_strchug(secrets_scrub(padded, values));
}

/* Unlike a text, an argument shows where a value with spaces ends. */
static char *scrub_argument(const char *previous, const char *argument, const char *const *values) {
    if (is_value_of_secret_option(previous, argument))
        return g_strdup(MASK);
    if (introduces_script(previous))
        return scrub_script(argument, values);

    /* What is left of the argument is scrubbed as a text too, since a name or a user may hold another secret. */
    g_autoptr(GString) masked = g_string_new(argument);
    gsize name_length = strspn(argument, NAME_CHARACTERS);
    const char *password = login_password(previous, argument);
    if (argument[name_length] == '=' && starts_with_secret_name(argument)) {
        g_string_truncate(masked, name_length);
        g_string_append(masked, "=" MASK);
    } else if (password) {
        mask(masked, password - argument, strlen(password));
    }
    return g_strchug(secrets_scrub(masked->str, values));
}

char *secrets_scrub_command(char *const *argv, char *const *values) {
    GString *line = g_string_new("");
    const char *previous = "";

    /* The line is cut only after its arguments are scrubbed, since half of a token would not be recognised. */
    for (size_t i = 0; argv[i]; i++) {
        g_autofree char *clean = scrub_argument(previous, argv[i], (const char *const *)values);
        if (i > 0)
            g_string_append_c(line, ' ');
        g_string_append(line, clean);

        if (line->len > LONGEST_COMMAND) {
            g_string_truncate(line, LONGEST_COMMAND);
            g_string_append(line, "…");
            break;
        }
        previous = argv[i];
    }
    return g_string_free(line, FALSE);
}
