/* trust: shows the [allow] section of a project's .askfirst, and accepts that exact file. */
#include "policy/config/trust.h"

#include "policy/config/identity.h"
#include "policy/config/rulefile.h"
#include "policy/config/setup_load.h"
#include "policy/config/target.h"
#include "protocol/wording/words.h"
#include "ui/cli/commands.h"
#include "ui/cli/usage.h"

#include <stdio.h>

/* The [allow] section, while it is being printed. */
typedef struct {
    const char *project;
    const Policy *policy; /* tells which targets deserve a warning */
    guint lines;          /* printed so far */
} AllowSection;

static void print_line(AllowSection *section, const char *key, const char *value) {
    if (section->lines == 0)
        puts("This project allows every agent:");
    section->lines++;

    g_autofree char *visible = words_visible(value);
    printf("  %s = %s\n", key, visible);
}

/* The target is shown as it resolves, since a symlink in the repository can make a path look harmless. */
static bool print_capability(AllowSection *section, const RuleLine *line, GError **error) {
    Kind kind;
    if (!kind_parse(line->key, &kind, error))
        return false;

    g_autofree char *target = target_parse(kind, line->value, section->project, NULL, error);
    if (!target)
        return false;
    print_line(section, line->key, target);

    const char *warning = words_warning(section->policy, kind, target, NULL);
    if (warning)
        printf("      %s\n", warning);
    return true;
}

static bool print_if_allow(const RuleLine *line, void *data, GError **error) {
    AllowSection *section = data;
    if (!g_str_equal(line->section, "allow"))
        return true;

    if (g_str_equal(line->key, "env")) {
        print_line(section, line->key, line->value);
        return true;
    }
    return print_capability(section, line, error);
}

/* Without a terminal, the command itself is the confirmation. */
static bool user_confirms(void) {
    if (!isatty(STDIN_FILENO) || !isatty(STDOUT_FILENO))
        return true;

    printf("Accept? [y/N] ");
    fflush(stdout);

    char answer[16];
    if (!fgets(answer, sizeof answer, stdin))
        return false;
    return g_ascii_tolower(answer[0]) == 'y';
}

/* The text that is shown is the text that is accepted, even if the file changes meanwhile. */
static bool trust_project(const char *project, GError **error) {
    g_autofree char *path = trust_file(project);
    g_autofree char *text = rulefile_read(path, error);
    if (!text)
        return false;

    /* This reads the file as a run would, so a file with an error is never accepted. */
    g_autoptr(Setup) setup = setup_load("trust", project, NULL, error);
    if (!setup)
        return false;

    AllowSection section = {.project = project, .policy = setup->policy};
    if (!rulefile_parse(path, text, print_if_allow, &section, error))
        return false;
    if (section.lines == 0) {
        puts("It allows nothing, so there is nothing to accept.");
        return true;
    }

    if (!user_confirms())
        return fail(error, "not accepted");
    if (!trust_store(project, text, error))
        return false;

    puts("Accepted, until the file changes.");
    return true;
}

/* The project in `directory`, or the current one if that is NULL. */
static char *find_project(const char *directory, GError **error) {
    if (directory)
        return project_parse(directory, error);

    char *project = project_here();
    if (!project)
        (void)fail(error, "this folder is not a project; name one");
    return project;
}

int command_trust(int argc, char **argv) {
    const Usage usage = {
        .operands = "[DIR]",
        .summary = "Shows the [allow] section of a project's .askfirst, and accepts it as it is now.",
    };

    g_autoptr(GError) error = NULL;
    g_auto(GStrv) operands = usage_parse(&usage, argc, argv, &error);
    if (!operands)
        return report_usage(error);

    g_autofree char *project = find_project(operands[0], &error);
    if (!project)
        return report_failure(error);
    if (!trust_project(project, &error))
        return report_failure(error);
    return EXIT_SUCCESS;
}
