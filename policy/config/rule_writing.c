#include "policy/config/rule_writing.h"

#include "base/path.h"
#include "base/places.h"
#include "policy/config/rule_spelling.h"

#include <string.h>

#define PLAIN_CHARACTERS G_CSET_a_2_z G_CSET_A_2_Z G_CSET_DIGITS "./~_-+@:*"

typedef struct {
    Effect effect;
    const char *target;
    const char *project;
    GError *problem;
} Check;

static char *portable_target(const char *target, const char *project) {
    if (target[0] != '/')
        return g_strdup(target);
    if (path_within(target, project))
        return g_strconcat(".", target + strlen(project), NULL);
    if (path_within(target, places_home()) && !g_str_equal(places_home(), "/"))
        return g_strconcat("~", target + strlen(places_home()), NULL);

    /* With one slash, the path could be taken for the project's own folder of that name. */
    bool is_ambiguous = target[1] && written_path_exists(target + 1, project);
    return g_strconcat(is_ambiguous ? "/" : "", target, NULL);
}

static bool check_characters(const char *text, GError **error) {
    if (!g_utf8_validate(text, -1, NULL))
        return fail(error, "its name is not UTF-8");
    if (strchr(text, '"') && strchr(text, '\''))
        return fail(error, "its name has both kinds of quotes");

    for (const char *at = text; *at; at = g_utf8_next_char(at)) {
        GUnicodeType type = g_unichar_type(g_utf8_get_char(at));
        if (type == G_UNICODE_CONTROL || type == G_UNICODE_FORMAT)
            return fail(error, "its name has a line break or another invisible character");
    }
    return true;
}

static const char *quote_for(const char *text) {
    if (strspn(text, PLAIN_CHARACTERS) == strlen(text))
        return "";
    return strchr(text, '"') ? "'" : "\"";
}

static bool check_meaning(const RuleLine *line, const Check *check, GError **error) {
    g_autoptr(Lookups) lookups = lookups_new();
    g_autoptr(WrittenRule) written =
        written_rule_new(line, check->effect, SOURCE_TRUSTED_PROJECT, check->project, lookups, error);
    if (!written)
        return false;
    if (!rule_spelling_check(written, line, check->project, error))
        return false;
    if (!g_str_equal(written->rule.target, check->target))
        return fail(error, "it would now mean %s", written->rule.target);
    return true;
}

/* The problem is kept apart, since the parser would put a file and a line before it. */
static bool read_back(const RuleLine *line, void *data, GError **error G_GNUC_UNUSED) {
    Check *check = data;
    check_meaning(line, check, &check->problem);
    return true;
}

char *rule_writing_line(Effect effect, Kind kind, const char *target, const char *project, GError **error) {
    g_autofree char *text = portable_target(target, project);
    if (!check_characters(text, error))
        return NULL;

    const char *quote = quote_for(text);
    g_autofree char *line = g_strdup_printf("%s = %s%s%s", kind_name(kind), quote, text, quote);

    Check check = {.effect = effect, .target = target, .project = project};
    if (!rulefile_parse(".askfirst", line, read_back, &check, error))
        return NULL;
    if (check.problem) {
        g_propagate_error(error, check.problem);
        return NULL;
    }
    return g_steal_pointer(&line);
}
