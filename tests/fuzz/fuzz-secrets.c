#include "policy/config/secret_values.h"
#include "policy/rules/secrets.h"
#include "tests/fuzz/fuzz.h"

#define SECRET "Hunter22"

/* The input is a text; its lines are also a command's arguments, and an environment. */
int LLVMFuzzerTestOneInput(const guint8 *data, size_t size) {
    char *known[] = {SECRET, NULL};
    g_autofree char *text = fuzz_text(data, size);
    g_autofree char *clean = secrets_scrub(text, (const char *const *)known);
    g_assert_null(strcasestr(clean, SECRET));

    g_auto(GStrv) lines = g_strsplit(text, "\n", -1);
    g_autofree char *command = secrets_scrub_command(lines, known);
    g_assert_null(strcasestr(command, SECRET));

    (void)secrets_in_settings(text);
    if (lines[0] && lines[1])
        (void)secrets_in_git_setting(lines[0], lines[1]);

    g_auto(GStrv) values = secrets_values(lines);
    g_free(secrets_scrub(text, (const char *const *)values));
    return 0;
}
