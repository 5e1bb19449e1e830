/* pending, allow and deny: the requests that wait for an answer. */
#include "policy/rules/capability.h"
#include "ui/cli/commands.h"
#include "ui/cli/listing.h"
#include "ui/cli/manager.h"
#include "ui/cli/usage.h"

static const Column columns[] = {
    {.key = "id", .heading = "ID"},
    {.key = "agent", .heading = "AGENT"},
    {.key = "kind", .heading = "KIND"},
    {.key = "target", .heading = "TARGET"},
    {.key = "program", .heading = "PROGRAM"},
    {.key = "project", .heading = "PROJECT"},
    {.key = "warning", .heading = "WARNING"},
    {.key = "run"},
    {.key = "path"},
    {.key = "summary"},
    {.key = "created", .is_time = true},
    {.key = "expires", .is_time = true},
    {0},
};

int command_pending(int argc, char **argv) {
    gboolean json = FALSE;
    const GOptionEntry options[] = {OPTION_JSON(&json), {0}};
    const Usage usage = {NULL, "Lists the requests that wait for an answer. TARGET is what an allow would cover.",
                         options};
    g_autoptr(GError) error = NULL;
    g_auto(GStrv) operands = usage_parse(&usage, argc, argv, &error);
    if (!operands)
        return report_usage(error);

    g_autoptr(GVariant) requests = manager_list("ListPending", NULL, &error);
    if (!requests)
        return report_failure(error);
    listing_print(columns, json, requests);
    return EXIT_SUCCESS;
}

static int answer(int argc, char **argv, const char *verdict, const char *summary) {
    g_autofree char *scope_text = NULL;
    const GOptionEntry options[] = {
        OPTION_VALUE("scope", &scope_text, "SCOPE", "once (ten seconds), run (the default), project or always"), {0}};
    g_autoptr(GError) error = NULL;
    g_auto(GStrv) operands = usage_parse(&(Usage){"ID", summary, options}, argc, argv, &error);
    Scope scope;
    if (!operands || !scope_parse(scope_text ?: "run", &scope, &error))
        return report_usage(error);

    g_autoptr(GVariant) reply = manager_call(
        "Answer", g_variant_new("(@sssa{sv})", manager_text(operands[0]), verdict, scope_name(scope), NULL), &error);
    return reply ? EXIT_SUCCESS : report_failure(error);
}

int command_allow(int argc, char **argv) {
    return answer(argc, argv, "allow", "Allows a request from askfirst pending. The paused call goes on.");
}

int command_deny(int argc, char **argv) {
    return answer(argc, argv, "deny", "Denies a request from askfirst pending. The paused call fails with EACCES.");
}
