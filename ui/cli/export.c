/* export: an agent's grants, as the text of a project's .askfirst. */
#include "policy/config/identity.h"
#include "policy/config/rule_writing.h"
#include "policy/config/secret_values.h"
#include "policy/rules/secrets.h"
#include "protocol/opposition.h"
#include "protocol/wording/words.h"
#include "ui/cli/commands.h"
#include "ui/cli/held_grants.h"
#include "ui/cli/known_agents.h"
#include "ui/cli/usage.h"

#include <stdio.h>
#include <sys/stat.h>

typedef struct {
    GPtrArray *lost_denies; /* of Grant: those that hold for good, and are left out */

    /* Each is an array of lines. */
    GPtrArray *allows;
    GPtrArray *denies;
    GPtrArray *left_out;
} Export;

static bool has_secret(const char *target) {
    g_auto(GStrv) secrets = secrets_values(environ);
    g_autofree char *scrubbed = secrets_scrub(target, (const char *const *)secrets);
    return !g_str_equal(scrubbed, target);
}

/* A project's file holds for good and for the whole run, so a narrower grant would become wider in it. */
static bool check_extent(const Grant *grant, GError **error) {
    if (grant->run)
        return fail(error, "it is for one run");
    if (grant->expires != 0)
        return fail(error, "it expires");
    if (holder_server(grant->agent))
        return fail(error, "it is for the server %s alone", holder_server(grant->agent));
    return true;
}

/* Without its deny, an allow would give more in the file than it does as a grant. */
static bool check_denies(const Export *export, const Grant *grant, GError **error) {
    if (grant->verdict != VERDICT_ALLOW)
        return true;

    for (guint i = 0; i < export->lost_denies->len; i++) {
        const Grant *deny = export->lost_denies->pdata[i];
        if (opposition_exists(deny, grant))
            return fail(error, "it would be wider without the deny %s", deny->id);
    }
    return true;
}

static void leave_out(Export *export, const Grant *grant, const char *target, const char *reason) {
    if (grant->verdict == VERDICT_DENY && !grant->run && grant->expires == 0)
        g_ptr_array_add(export->lost_denies, (gpointer)grant);

    g_autofree char *shown_target = words_whole(target);
    g_autofree char *shown_reason = words_visible(reason);
    g_autofree char *note =
        g_strdup_printf("grant %s (%s %s %s) is left out: %s", grant->id, verdict_name(grant->verdict),
                        kind_name(grant->kind), shown_target, shown_reason);
    words_say("%s", note);
    g_ptr_array_add(export->left_out, g_strconcat("# ", note, NULL));
}

static void add_grant(Export *export, const Grant *grant, const char *project) {
    /* The text is meant to be committed. */
    if (has_secret(grant->target)) {
        leave_out(export, grant, "…", "its target seems to hold a secret");
        return;
    }

    g_autoptr(GError) error = NULL;
    Effect effect = grant->verdict == VERDICT_ALLOW ? EFFECT_ALLOW : EFFECT_DENY;
    g_autofree char *line = NULL;
    if (check_extent(grant, &error) && check_denies(export, grant, &error))
        line = rule_writing_line(effect, grant->kind, grant->target, project, &error);
    if (!line) {
        leave_out(export, grant, grant->target, error->message);
        return;
    }

    GPtrArray *section = effect == EFFECT_ALLOW ? export->allows : export->denies;
    if (!g_ptr_array_find_with_equal_func(section, line, g_str_equal, NULL))
        g_ptr_array_add(section, g_steal_pointer(&line));
}

static void add_grants(Export *export, const GArray *grants, Verdict verdict, const char *project) {
    for (guint i = 0; i < grants->len; i++) {
        const Grant *grant = &g_array_index(grants, HeldGrant, i).grant;
        if (grant->verdict == verdict)
            add_grant(export, grant, project);
    }
}

static int by_text(gconstpointer one, gconstpointer other) {
    return g_strcmp0(*(char *const *)one, *(char *const *)other);
}

static void print_section(const char *heading, GPtrArray *lines) {
    if (lines->len == 0)
        return;

    printf("\n%s\n", heading);
    g_ptr_array_sort(lines, by_text);
    for (guint i = 0; i < lines->len; i++)
        puts(lines->pdata[i]);
}

static bool is_appending(void) {
    struct stat st;
    return fstat(STDOUT_FILENO, &st) == 0 && S_ISREG(st.st_mode) && st.st_size > 0;
}

static void print_export(const GArray *grants, const char *agent, const char *project) {
    g_autoptr(GPtrArray) allows = g_ptr_array_new_with_free_func(g_free);
    g_autoptr(GPtrArray) denies = g_ptr_array_new_with_free_func(g_free);
    g_autoptr(GPtrArray) left_out = g_ptr_array_new_with_free_func(g_free);
    g_autoptr(GPtrArray) lost_denies = g_ptr_array_new();
    Export export = {lost_denies, allows, denies, left_out};
    add_grants(&export, grants, VERDICT_DENY, project);
    add_grants(&export, grants, VERDICT_ALLOW, project);

    /* The file's last line may have no line break, and the comment would become part of that rule. */
    if (is_appending())
        putchar('\n');

    printf("# From the grants of %s. In a .askfirst these rules hold for every agent, after: askfirst trust\n", agent);
    print_section("[allow]", allows);
    print_section("[deny]", denies);
    print_section("# A .askfirst cannot say these:", left_out);
}

int command_export(int argc, char **argv) {
    g_autofree char *directory = NULL;
    const GOptionEntry options[] = {
        OPTION_VALUE("project", &directory, "DIR", "For this project, not that of the working directory"),
        {0},
    };
    const Usage usage = {
        .operands = "AGENT",
        .summary = "Prints the agent's grants that hold in this project, as the text of a .askfirst.\n"
                   "To share them: askfirst export claude >> .askfirst",
        .options = options,
    };

    g_autoptr(GError) error = NULL;
    g_auto(GStrv) operands = usage_parse(&usage, argc, argv, &error);
    if (!operands)
        return report_usage(error);

    const char *agent = operands[0];
    if (!agent_name_check(agent, &error))
        return report_usage(error);

    g_autofree char *project = directory ? project_parse(directory, &error) : project_here();
    if (!project && !directory)
        (void)fail(&error, "this folder is not a project; go to one, or give --project");
    if (!project)
        return report_failure(error);

    g_autoptr(GArray) grants = held_grants_list(&(GrantFilter){.agent = agent, .project = project}, &error);
    if (!grants)
        return report_failure(error);

    if (grants->len == 0) {
        words_say("%s has no grants that hold in this project", agent);
        known_agents_hint(agent);
    }
    print_export(grants, agent, project);
    return EXIT_SUCCESS;
}
