#include "secrets/mask/harmless.h"

#include "policy/rules/secrets.h"

#include <string.h>

/* Each repeat is bounded, since a run may have written the text. */
#define LETTERS "(?:[A-Z]?[a-z]{1,14}|[A-Z]{1,14}|[A-Z]?[a-z]{2,8}[A-Z][a-z]{2,8})"
#define PART "(?:" LETTERS "|[0-9]{1,5}|[A-Za-z0-9]{1,3})"
#define NUMBERED_PART "(?>" LETTERS "[0-9]{0,2}(?![A-Za-z0-9])|" PART "(?![A-Za-z0-9]))"

#define NUMBER "-?(?:[0-9]{1,5}|[0-9]{1,4}0{1,7})(?:\\.[0-9]{1,4})?(?i:ms|[smhdwy%]|[kmg]i?b?)?"
#define WORD "(?=.{1,16}$)" PART "(?:[-_.,/: ]" PART "){0,3}"
#define HOST                                                                                                           \
    "(?:localhost|[0-9]{1,3}(?:\\.[0-9]{1,3}){3}|(?:[a-z]{1,14}[0-9]{0,2}[.-]){1,5}(?<=\\.)[a-z]{2,8})(?::[0-9]{1,5})" \
    "?"
#define SEGMENT "[._@-]{0,2}(?:" NUMBERED_PART "[ ._-]{0,2}){0,5}"
#define PATH "(?:file:(?:" SEGMENT ")|~|\\.{0,2})(?:/" SEGMENT "){1,12}"
#define TIME_ZONE                                                                                                      \
    "(?:Africa|America|Antarctica|Asia|Atlantic|Australia|Europe|Indian|Pacific)(?:/[A-Za-z_-]{1,24}){1,2}"
#define MODULE "[a-z_]{1,14}(?:\\.[a-z_]{1,14}){1,5}"
#define STAGE_NAME "(?:" PART "[-_]){1,3}(?:dev|development|test|testing|staging|prod|production|local)"
#define MAIL_ADDRESS "[a-z]{1,14}(?:[.-][a-z]{1,14})?@(?:localhost|(?:[a-z-]{1,20}\\.){1,3}[a-z]{2,8})"
#define LISTED_HOST " ?(?:https?://|\\.)?" HOST "/?"
#define SETTING TIME_ZONE "|" MODULE "|" STAGE_NAME "|" MAIL_ADDRESS
#define PROSE "#+(?:[ \\t#*=~,.!?()'/-]++|(?>" LETTERS "(?![A-Za-z0-9=])|[0-9]{1,2}(?![A-Za-z0-9]))){0,64}+:?"

enum { LONGEST_PLAIN = 256, SHORTEST_TOKEN = 16 };

static bool matches(GRegex **compiled, const char *pattern, Range text) {
    if (g_once_init_enter(compiled)) {
        g_autofree char *whole = g_strdup_printf("\\A(?:%s)\\z", pattern);
        g_once_init_leave(compiled, g_regex_new(whole, G_REGEX_RAW, 0, NULL));
    }

    if (range_length(text) > LONGEST_PLAIN)
        return false;
    return g_regex_match_full(*compiled, text.start, (gssize)range_length(text), 0, 0, NULL, NULL);
}

/* In a process's environment these words are mostly innocent. In a file of secrets they are not. */
static bool has_doubtful_word(const char *name) {
    static const char *const doubtful[] = {"PIN",  "PW",      "PWD",      "PSK",      "SALT", "PEPPER",
                                           "SEED", "PRIVATE", "MNEMONIC", "HASH",     "OTP",  "CVV",
                                           "CODE", "PHRASE",  "SIGNING",  "PASSCODE", NULL};
    g_autofree char *upper = g_ascii_strup(name, -1);
    g_auto(GStrv) words = g_strsplit_set(upper, "_-." G_CSET_DIGITS, -1);
    for (char **word = words; *word; word++) {
        if (g_strv_contains(doubtful, *word))
            return true;
        if (g_str_has_suffix(*word, "PW") || g_str_has_suffix(*word, "PWD"))
            return true;
    }
    return g_regex_match_simple("(PASS|KEY)_?[0-9]*$", upper, G_REGEX_RAW, 0);
}

bool harmless_name(const char *name, const char *value) {
    if (secrets_is_plain_setting(name, value))
        return true;
    return !secrets_by_name(name, value) && !has_doubtful_word(name);
}

bool harmless_is_public(const char *name) {
    static const char *const prefixes[] = {"VITE_",   "NEXT_PUBLIC_", "NUXT_PUBLIC_", "EXPO_PUBLIC_",
                                           "PUBLIC_", "REACT_APP_",   "VUE_APP_",     "GATSBY_"};
    for (size_t i = 0; i < G_N_ELEMENTS(prefixes); i++) {
        if (g_str_has_prefix(name, prefixes[i]))
            return true;
    }
    return false;
}

static bool is_list_of_hosts(const char *value) {
    static GRegex *host;
    if (!strchr(value, ',') || strlen(value) > LONGEST_PLAIN)
        return false;

    g_auto(GStrv) items = g_strsplit(value, ",", -1);
    for (char **item = items; *item; item++) {
        if (!matches(&host, LISTED_HOST, range_of(*item)))
            return false;
    }
    return true;
}

bool harmless_value(const char *value) {
    static GRegex *plain;
    static GRegex *setting;
    if (matches(&plain, NUMBER "|" WORD "|" HOST "|" PATH "|[*]", range_of(value)))
        return true;
    return matches(&setting, SETTING, range_of(value)) || is_list_of_hosts(value);
}

bool harmless_segment(Range segment) {
    static GRegex *plain;
    return matches(&plain, SEGMENT, segment);
}

bool harmless_comment(Range comment) {
    static GRegex *prose;
    if (!matches(&prose, PROSE, range_trim(comment)))
        return false;

    g_autofree char *words = range_dup(comment);
    g_strcanon(words, G_CSET_a_2_z G_CSET_A_2_Z, '_');
    return harmless_name(words, "");
}

bool harmless_has_token(Range text) {
    size_t run = 0;
    for (const char *at = text.start; at < text.end; at++) {
        run = g_ascii_isalnum(*at) ? run + 1 : 0;
        if (run == SHORTEST_TOKEN)
            return true;
    }
    return false;
}
