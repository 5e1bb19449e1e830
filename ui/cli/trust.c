/* trust: shows the rules of a project's .askfirst, and accepts them. */
#include "policy/config/trust.h"

#include "policy/config/identity.h"
#include "policy/config/profile.h"
#include "policy/config/rulefile.h"
#include "policy/config/setup_load.h"
#include "policy/config/target.h"
#include "protocol/wording/words.h"
#include "ui/cli/commands.h"
#include "ui/cli/usage.h"

#include <stdio.h>

static const char *const headings[] = {
    [PROJECT_LINE_ALLOWS] = "This project allows every agent:",
    [PROJECT_LINE_LIFTS_GUARD] = "It lifts the guards from these, even if they are secrets or would run later:",
    [PROJECT_LINE_QUIETS] = "It denies these with no prompt:",
    [PROJECT_LINE_RESTRICTS] = "It restricts these, whether or not you accept it:",
};

/* The lines of one sort, while they are being printed. */
typedef struct {
    const Setup *setup;
    ProjectLine sort;
    guint lines; /* printed so far */
} Group;

static void print_line(Group *group, const RuleLine *line, const char *value) {
    if (group->lines == 0)
        puts(headings[group->sort]);
    group->lines++;

    g_autofree char *text = group->sort == PROJECT_LINE_RESTRICTS
                                ? g_strdup_printf("[%s] %s = %s", line->section, line->key, value)
                                : g_strdup_printf("%s = %s", line->key, value);
    g_autofree char *visible = words_visible(text);
    printf("  %s\n", visible);
}

/* The target is shown as it resolves, since a symlink in the repository can make a path look harmless. */
static bool print_capability(Group *group, const RuleLine *line, Kind kind, GError **error) {
    g_autofree char *target = target_parse(kind, line->value, group->setup->project, NULL, error);
    if (!target)
        return false;

    print_line(group, line, target);
    if (group->sort != PROJECT_LINE_ALLOWS)
        return true;

    const char *warning = words_warning(group->setup->policy, kind, target, NULL);
    if (warning)
        printf("      %s\n", warning);
    return true;
}

static bool print_if_in_group(const RuleLine *line, void *data, GError **error) {
    Group *group = data;
    if (project_line_classify(line) != group->sort)
        return true;

    Kind kind;
    if (!g_str_equal(line->section, "guard") && kind_parse(line->key, &kind, NULL))
        return print_capability(group, line, kind, error);

    print_line(group, line, line->value);
    return true;
}

/* Prints every rule of the file, and tells whether any of them needs trust. */
static bool print_rules(const Setup *setup, const char *path, const char *text, bool *needs_trust, GError **error) {
    for (ProjectLine sort = 0; sort < G_N_ELEMENTS(headings); sort++) {
        Group group = {.setup = setup, .sort = sort};
        if (!rulefile_parse(path, text, print_if_in_group, &group, error))
            return false;

        if (group.lines > 0 && sort != PROJECT_LINE_RESTRICTS)
            *needs_trust = true;
    }
    return true;
}

static void print_reach(const Setup *setup) {
    if (g_str_equal(setup->repository, setup->project))
        return;

    g_autofree char *visible = words_visible(setup->repository);
    printf("This is a worktree of %s, and all worktrees of that repository share their trust.\n", visible);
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

    bool needs_trust = false;
    if (!print_rules(setup, path, text, &needs_trust, error))
        return false;
    if (!needs_trust) {
        puts("It allows nothing, so there is nothing to accept.");
        return true;
    }

    print_reach(setup);
    if (!user_confirms())
        return fail(error, "not accepted");
    if (!trust_store(project, text, error))
        return false;

    puts("Accepted, until its rules change.");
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
        .summary = "Shows the rules of a project's .askfirst, and accepts them as they are now.",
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
