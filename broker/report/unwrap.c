#include "broker/report/unwrap.h"

#include <string.h>

/* A path, bare or in quotes, in which the shell would run nothing. */
#define PATH "(?:'[^']*+'|[\\w/.@+=,:~-]++)"

/* Shell text that ends outside any quotes, and as early as it can. So it never reaches into what the model wrote. */
#define PREAMBLE "(?:'[^']*+'|\"(?:\\\\.|[^\"\\\\])*+\"|\\\\.|[^'\"\\\\])*?"

/* The preambles run to kilobytes and change with each release, so a pattern knows only how one begins and ends. */
static const struct {
    const char *pattern;
    bool is_quoted; /* What it captures is quoted for the shell. */
} wrappings[] = {
    /* Claude Code */
    {"(?:(?:source " PATH "|(?:\\\\builtin )?(?:shopt|setopt)) " PREAMBLE "&& )?"
     "eval (.*?)(?: \\\\?< /dev/null)? && pwd -P >\\| " PATH,
     true},

    /* Codex */
    {"(?:__CODEX_|if \\. )" PREAMBLE "\\nexec " PATH " -c (.*)", true},

    /* Gemini CLI */
    {"shopt -u [a-z ]++; _bgpids_file=" PATH "\\n\\(\\n  trap 'jobs -p > \"\\$_bgpids_file\"' EXIT\\n"
     "(.*)\\n\\)\\n__code=\\$\\?\\nexit \\$__code",
     false},
};

static bool is_shell(const char *program) {
    static const char *const names[] = {"sh", "bash", "dash", "zsh", "ksh", "fish", NULL};
    const char *slash = strrchr(program, '/');
    return g_strv_contains(names, slash ? slash + 1 : program);
}

/* Only options that take no value, and that run nothing. */
static bool is_plain_option(const char *word) {
    static const char *const names[] = {"--login", "--noprofile", "--norc", NULL};
    if (g_strv_contains(names, word))
        return true;
    return word[0] == '-' && word[1] && word[1 + strspn(word + 1, "celiu")] == '\0';
}

/* A script that has arguments cannot be understood without them, so it has to be the last word. */
static const char *find_script(char *const *argv) {
    if (!argv[0] || !is_shell(argv[0]))
        return NULL;

    bool takes_script = false;
    char *const *word = argv + 1;
    for (; *word && is_plain_option(*word); word++)
        takes_script |= (*word)[1] != '-' && strchr(*word, 'c');

    return takes_script && word[0] && !word[1] ? word[0] : NULL;
}

/* It joins several words as eval does. */
static char *unquote(const char *text) {
    g_auto(GStrv) words = NULL;
    if (!g_shell_parse_argv(text, NULL, &words, NULL))
        return NULL;
    return g_strjoinv(" ", words);
}

static char *capture(const char *pattern, const char *script) {
    g_autofree char *whole = g_strconcat("\\A", pattern, "\\z", NULL);
    g_autoptr(GRegex) regex = g_regex_new(whole, G_REGEX_DOTALL | G_REGEX_RAW, 0, NULL);
    g_autoptr(GMatchInfo) match = NULL;
    return g_regex_match(regex, script, 0, &match) ? g_match_info_fetch(match, 1) : NULL;
}

char *unwrap_script(char *const *argv) {
    const char *script = find_script(argv);
    if (!script)
        return NULL;

    for (size_t i = 0; i < G_N_ELEMENTS(wrappings); i++) {
        g_autofree char *captured = capture(wrappings[i].pattern, script);
        if (!captured)
            continue;

        char *inner = wrappings[i].is_quoted ? unquote(captured) : g_steal_pointer(&captured);
        if (inner)
            return inner;
    }
    return g_strdup(script);
}
