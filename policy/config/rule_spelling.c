#include "policy/config/rule_spelling.h"

#include "base/path.h"
#include "base/places.h"

#include <fcntl.h>
#include <string.h>

#define LIST_SEPARATORS ",;:| \t"

#define ONE_A_LINE "write one target a line, and repeat the key"
#define NO_BRACKETS "write one path a line, without brackets, and repeat the key"
#define PLAIN_QUOTES "put straight quotes around the whole path, or none"
#define FORWARD_SLASHES "separate folders with /"
#define NO_ESCAPES "a backslash escapes nothing here, so leave it out"

enum { MAX_PATTERNS = 10 };

/* In a pattern, only * and ? are special. The first row that matches gives the advice. */
static const struct {
    const char *advice;
    const char *patterns[MAX_PATTERNS];
} foreign_forms[] = {
    {NO_BRACKETS, {"[\"*", "['*", "[ *", "[./*", "[~/*", "[/*", "*{*,*}*"}},
    {PLAIN_QUOTES, {"“*", "”*", "„*", "‘*", "’*", "«*", "`*", "*”", "*\""}},
    {PLAIN_QUOTES, {"*/\"*", "*/'*'*"}},
    {"leave out the punctuation at its end", {"*;", "*,", "*\\"}},
    {FORWARD_SLASHES, {".\\*", "..\\*", "~\\*", "?:\\*"}},
    {NO_ESCAPES, {"*\\ *"}},
    {"write the path alone, not a URL", {"*://*", "unix:*"}},
    {"a path takes no variables, so write ~ for home", {"%*%*"}},
    {"a rule cannot be negated", {"!*"}},
    {"write KIND = PATH, with nothing before the path", {"=*", ">*", "- *"}},
};

bool written_path_exists(const char *text, const char *base) {
    g_autofree char *path = path_expand(text, places_home(), base);
    return faccessat(AT_FDCWD, path, F_OK, AT_SYMLINK_NOFOLLOW) == 0;
}

/* Whether `text` has a character beyond ASCII that is no part of a word, such as a curly quote or a no-break space. */
static bool has_typographic_character(const char *text) {
    for (const char *at = text; *at; at = g_utf8_next_char(at)) {
        gunichar character = g_utf8_get_char(at);
        bool is_in_word = g_unichar_isalnum(character) || g_unichar_ismark(character);
        if (character > 0x7f && !is_in_word)
            return true;
    }
    return false;
}

bool rule_spelling_is_unusual(const char *text) {
    if (strpbrk(text, ",;\\\"`[]{}<>|#=%\t") || strstr(text, "..."))
        return true;
    return has_typographic_character(text);
}

static const char *foreign_form_advice(const char *text) {
    for (size_t i = 0; i < G_N_ELEMENTS(foreign_forms); i++) {
        for (const char *const *pattern = foreign_forms[i].patterns; *pattern; pattern++) {
            if (g_pattern_match_simple(*pattern, text))
                return foreign_forms[i].advice;
        }
    }
    return NULL;
}

static bool starts_like_a_path(const char *word) {
    return word[0] == '/' || g_str_has_prefix(word, "./") || g_str_has_prefix(word, "../") ||
           g_str_has_prefix(word, "~/");
}

/*
 * A name may hold commas and spaces, and need not exist yet, so a separator alone makes no list. It takes a second
 * sign: a later word that starts as a path does, or words that exist by themselves. Spaces are so common in names that
 * every word must exist then, while after a comma one is enough.
 */
static bool is_list(const char *text, const char *base) {
    if (!strpbrk(text, LIST_SEPARATORS))
        return false;

    g_auto(GStrv) words = g_strsplit_set(text, LIST_SEPARATORS, -1);
    guint count = 0;
    guint existing = 0;
    for (char **word = words; *word; word++) {
        if (!**word)
            continue;
        if (count > 0 && starts_like_a_path(*word))
            return true;

        count++;
        if (written_path_exists(*word, base))
            existing++;
    }

    if (count < 2)
        return false;
    if (strpbrk(text, ",;"))
        return existing > 0;
    return existing == count;
}

static bool exists_with_backslashes_as(const char *replacement, const char *text, const char *base) {
    g_autoptr(GString) changed = g_string_new(text);
    if (g_string_replace(changed, "\\", replacement, 0) == 0)
        return false;
    return written_path_exists(changed->str, base);
}

bool rule_spelling_could_start_at_project(const WrittenRule *written, const char *project) {
    const char *text = written->text;
    if (!rule_source_is_project(written->source))
        return false;
    if (text[0] != '/' || text[1] == '/' || text[1] == '\0')
        return false;
    return written_path_exists(text + 1, project);
}

const char *rule_spelling_advice(const WrittenRule *written, const char *base) {
    const char *text = written->text;
    const char *advice = foreign_form_advice(text);
    if (advice)
        return advice;

    if (text[0] == '~' && !path_within(text, "~"))
        return "~ stands for home only before a slash, so write ~/NAME or the full path";
    if (is_list(text, base))
        return ONE_A_LINE;
    if (exists_with_backslashes_as("/", text, base))
        return FORWARD_SLASHES;
    if (exists_with_backslashes_as("", text, base))
        return NO_ESCAPES;
    if (rule_spelling_could_start_at_project(written, base))
        return "a path that starts with / starts at the system's root, so write ./ for the project's top";
    return NULL;
}

static bool check_wildcards(const WrittenRule *written, GError **error) {
    if (!strpbrk(written->text, "*?$"))
        return true;
    if (access(written->rule.target, F_OK) == 0)
        return true;
    return fail(error, "a path takes no wildcards or variables; name the file or its folder, with ~ for home");
}

static bool check_path(const WrittenRule *written, const RuleLine *line, const char *base, GError **error) {
    const char *whole = line->value_with_comment;
    if (whole && written_path_exists(whole, base))
        return fail(error, "'%s' exists, but its end is read as a comment; put the path in quotes", whole);

    /* Quotes are the way to name an odd path that does not exist yet. Such a rule still gets a note. */
    if (!written->is_missing || written->is_quoted)
        return true;

    const char *advice = rule_spelling_advice(written, base);
    if (advice)
        return fail(error, "'%s' does not exist: %s; if that really is its name, put it in quotes", written->text,
                    advice);
    return true;
}

static bool check_abstract_socket(const WrittenRule *written, GError **error) {
    if (written->is_quoted)
        return true;
    if (!strpbrk(written->text, "*?$,; \t"))
        return true;
    return fail(error, "an abstract socket takes no wildcards, variables or lists; " ONE_A_LINE
                       ", or put the name in quotes if it really is that");
}

static bool check_host(const WrittenRule *written, GError **error) {
    /* A URL's path may hold anything, so a second target after it would be dropped. */
    if (strpbrk(written->text, " \t"))
        return fail(error, "'%s' has a space in it; " ONE_A_LINE, written->text);

    /* Such a character would be encoded as part of an international name, which no host has. */
    if (has_typographic_character(written->text))
        return fail(error, "'%s' has a curly quote, a dash or the like in it; type the host again in plain characters",
                    written->text);
    return true;
}

bool rule_spelling_check(const WrittenRule *written, const RuleLine *line, const char *base, GError **error) {
    const Rule *rule = &written->rule;
    bool is_path = rule->target[0] == '/';
    if (is_path && !check_wildcards(written, error))
        return false;

    /* A slip in any other rule shows itself, as a prompt. */
    if (!written_rule_is_own_restriction(written))
        return true;

    if (is_path)
        return check_path(written, line, base, error);
    if (rule->kind == KIND_SOCKET)
        return check_abstract_socket(written, error);
    if (rule->kind == KIND_NET)
        return check_host(written, error);
    return true;
}

bool rule_spelling_check_pattern(const RuleLine *line, GError **error) {
    if (line->is_quoted)
        return true;

    bool has_curly_quote = strstr(line->value, "\u201c") || strstr(line->value, "\u2018");
    if (!has_curly_quote && !strpbrk(line->value, " \t,;{\"\\"))
        return true;

    return fail(error,
                "write one pattern a line, as in the shell but with no braces, and repeat the key; if '%s' is "
                "one name, put it in straight quotes",
                line->value);
}
