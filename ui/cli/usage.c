#include "ui/cli/usage.h"

#include "protocol/wording/words.h"

#include <stdio.h>
#include <string.h>

/* All output is UTF-8. In the C locale GLib would turn the "…" of its help into "?". */
static void print_unconverted(const char *text) {
    fputs(text, stdout);
}

void usage_prepare(const char *command) {
    g_autofree char *name = g_strconcat("askfirst ", command, NULL);
    g_set_prgname(name);
    g_set_print_handler(print_unconverted);
}

/* In a usage line, an operand in brackets may be left out, and one with an ellipsis may be repeated. */
static bool check_operand_count(const Usage *usage, char **operands, GError **error) {
    g_auto(GStrv) names = g_strsplit(usage->operands ? usage->operands : "", " ", -1);
    guint named = g_strv_length(names);
    guint given = g_strv_length(operands);

    bool last_repeats = named > 0 && strstr(names[named - 1], "…");
    if (given > named && !last_repeats)
        return fail(error, "unexpected argument '%s'", operands[named]);

    guint required = 0;
    for (guint i = 0; i < named; i++)
        if (names[i][0] != '[' && ++required > given)
            return fail(error, "%s is missing", names[i]);
    return true;
}

GStrv usage_parse(const Usage *usage, int argc, char **argv, GError **error) {
    g_auto(GStrv) operands = NULL;
    const GOptionEntry remaining[] = {
        OPTION_LIST(G_OPTION_REMAINING, &operands, NULL, NULL),
        {0},
    };

    g_autoptr(GOptionContext) context = g_option_context_new(usage->operands);
    g_option_context_set_summary(context, usage->summary);
    g_option_context_add_main_entries(context, remaining, NULL);
    if (usage->options)
        g_option_context_add_main_entries(context, usage->options, NULL);
    if (!g_option_context_parse(context, &argc, &argv, error))
        return NULL;

    if (!operands)
        operands = g_new0(char *, 1);
    if (!check_operand_count(usage, operands, error))
        return NULL;
    return g_steal_pointer(&operands);
}

int report_usage(const GError *error) {
    words_say("%s; see %s --help", error->message, g_get_prgname());
    return EXIT_USAGE;
}

int report_failure(const GError *error) {
    words_say("%s", error->message);
    return EXIT_FAILURE;
}
