/* A target as a person writes it, and as export writes it. */
#include "base/places.h"
#include "policy/config/rule_writing.h"
#include "policy/config/rulefile.h"
#include "policy/rules/secret_target.h"
#include "tests/fuzz/fuzz.h"

typedef char *Parse(const char *text, GError **error);

/* A stored target parses as itself, and covers itself. */
static char *check_stored_form(Parse *parse, const char *text) {
    g_autoptr(GError) error = NULL;
    char *target = parse(text, &error);
    g_assert_true(!target != !error);
    if (!target)
        return NULL;

    g_autofree char *again = parse(target, NULL);
    g_assert_cmpstr(again, ==, target);
    g_assert_true(secret_target_covers(target, target));
    return target;
}

static bool count_line(const RuleLine *line, void *count, GError **error G_GNUC_UNUSED) {
    g_assert_cmpstr(line->section, ==, "allow");
    ++*(guint *)count;
    return true;
}

/* No target becomes a second rule, or hides the next one. */
static void check_export(Kind kind, const char *target) {
    g_autofree char *project = g_build_filename(places_home(), "project", NULL);
    g_autofree char *line = target ? rule_writing_line(EFFECT_ALLOW, kind, target, project, NULL) : NULL;
    if (!line)
        return;

    g_autofree char *file = g_strconcat("[allow]\n", line, "\nnet = example.org\n", NULL);
    guint count = 0;
    g_assert_true(rulefile_parse("input", file, count_line, &count, NULL));
    g_assert_cmpuint(count, ==, 2);
}

int LLVMFuzzerTestOneInput(const guint8 *data, size_t size) {
    g_autofree char *text = fuzz_text(data, size);
    g_autofree char *secret = check_stored_form(secret_target_parse, text);
    g_autofree char *login = check_stored_form(ssh_target_parse, text);
    check_export(KIND_SECRET, secret);
    check_export(KIND_SSH, login);

    g_autofree char *joined = g_build_filename(places_home(), text, NULL);
    g_autofree char *path = g_canonicalize_filename(joined, "/");
    check_export(KIND_READ, path);
    return 0;
}
