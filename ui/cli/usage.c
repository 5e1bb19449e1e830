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

static bool count_check(const Usage *usage, char **operands, GError **error) {
    g_auto(GStrv) names = g_strsplit(usage->operands ?: "", " ", -1);
    guint given = g_strv_length(operands), most = g_strv_length(names);
    if (given > most && !(most && strstr(names[most - 1], "…")))
        return fail(error, "unexpected argument '%s'", operands[most]);
    if (given < most && names[given][0] != '[')
        return fail(error, "%s is missing", names[given]);
    return true;
}

GStrv usage_parse(const Usage *usage, int argc, char **argv, GError **error) {
    g_auto(GStrv) operands = NULL;
    const GOptionEntry remaining[] = {{G_OPTION_REMAINING, 0, 0, G_OPTION_ARG_FILENAME_ARRAY, &operands, NULL, NULL},
                                      {0}};
    g_autoptr(GOptionContext) context = g_option_context_new(usage->operands);
    g_option_context_set_summary(context, usage->summary);
    g_option_context_add_main_entries(context, remaining, NULL);
    if (usage->options)
        g_option_context_add_main_entries(context, usage->options, NULL);
    if (!g_option_context_parse(context, &argc, &argv, error))
        return NULL;
    if (!operands)
        operands = g_new0(char *, 1);
    return count_check(usage, operands, error) ? g_steal_pointer(&operands) : NULL;
}

int report_usage(const GError *error) {
    words_say("%s; see %s --help", error->message, g_get_prgname());
    return EXIT_USAGE;
}

int report_failure(const GError *error) {
    words_say("%s", error->message);
    return EXIT_FAILURE;
}
