/* trust: shows the [allow] section of a project's .askfirst, and accepts that exact file. */
#include "policy/config/trust.h"

#include "policy/config/identity.h"
#include "policy/config/rulefile.h"
#include "policy/config/setup.h"
#include "policy/config/target.h"
#include "protocol/wording/words.h"
#include "ui/cli/commands.h"
#include "ui/cli/usage.h"

#include <stdio.h>

typedef struct {
    const char *project;
    const Policy *policy;
    guint shown;
} Showing;

/* The target is shown as it resolves, since a symlink in the repository can make a path look harmless. */
static bool show_allow(const RuleLine *line, void *data, GError **error) {
    Showing *showing = data;
    Kind kind = KIND_URL;
    if (!g_str_equal(line->section, "allow"))
        return true;
    g_autofree char *target = g_str_equal(line->key, "env") ? g_strdup(line->value)
                              : kind_parse(line->key, &kind, error)
                                  ? target_parse(kind, line->value, showing->project, NULL, error)
                                  : NULL;
    if (!target)
        return false;
    g_autofree char *shown = words_visible(target);
    printf("%s  %s = %s\n", showing->shown++ ? "" : "This project allows every agent:\n", line->key, shown);
    const char *warning = words_warning(showing->policy, kind, target, NULL);
    if (warning)
        printf("      %s\n", warning);
    return true;
}

static bool confirm(GError **error) {
    if (!isatty(STDIN_FILENO) || !isatty(STDOUT_FILENO))
        return true;
    char answer[16];
    printf("Accept? [y/N] ");
    fflush(stdout);
    return (fgets(answer, sizeof answer, stdin) && g_ascii_tolower(answer[0]) == 'y') || fail(error, "not accepted");
}

static bool trust(const char *directory, GError **error) {
    g_autofree char *named = directory ? project_parse(directory, error) : NULL;
    if (directory && !named)
        return false;
    g_autofree char *project = named ? g_strdup(named) : project_here();
    if (!project)
        return fail(error, "this folder is not a project; name one");
    g_autofree char *path = trust_file(project);
    g_autofree char *text = rulefile_read(path, error);
    g_autoptr(Setup) checked = text ? setup_new("trust", project, NULL, error) : NULL;
    Showing showing = {project, checked ? checked->policy : NULL, 0};
    if (!checked || !rulefile_parse(path, text, show_allow, &showing, error))
        return false;
    if (showing.shown && (!confirm(error) || !trust_store(project, text, error)))
        return false;
    puts(showing.shown ? "Accepted, until the file changes." : "It allows nothing, so there is nothing to accept.");
    return true;
}

int command_trust(int argc, char **argv) {
    const Usage usage = {"[DIR]", "Shows the [allow] section of a project's .askfirst, and accepts it as it is now.",
                         NULL};
    g_autoptr(GError) error = NULL;
    g_auto(GStrv) operands = usage_parse(&usage, argc, argv, &error);
    if (!operands)
        return report_usage(error);
    return trust(operands[0], &error) ? EXIT_SUCCESS : report_failure(error);
}
