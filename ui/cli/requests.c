/* pending, allow and deny: the requests that wait for an answer. */
#include "protocol/answer.h"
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
    const GOptionEntry options[] = {
        OPTION_JSON(&json),
        {0},
    };
    const Usage usage = {
        .summary = "Lists the requests that wait for an answer. TARGET is what an allow would cover.",
        .options = options,
    };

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

static int answer_request(int argc, char **argv, Verdict verdict, const char *summary) {
    g_autofree char *scope = NULL;
    const GOptionEntry options[] = {
        OPTION_VALUE("scope", &scope, "SCOPE", "once (ten seconds), run (the default), project or always"),
        {0},
    };
    const Usage usage = {.operands = "ID", .summary = summary, .options = options};

    g_autoptr(GError) error = NULL;
    g_auto(GStrv) operands = usage_parse(&usage, argc, argv, &error);
    if (!operands)
        return report_usage(error);

    g_autofree char *id = g_utf8_make_valid(operands[0], -1); /* D-Bus carries no other strings. */
    Answer answer = {.request = id, .verdict = verdict, .scope = SCOPE_RUN, .by = DECIDER_COMMAND};
    if (scope && !scope_parse(scope, &answer.scope, &error))
        return report_usage(error);

    g_autoptr(GVariant) reply = manager_call("Answer", answer_to_variant(&answer), &error);
    if (!reply)
        return report_failure(error);
    return EXIT_SUCCESS;
}

int command_allow(int argc, char **argv) {
    const char *summary = "Allows a request from askfirst pending. The paused call goes on.";
    return answer_request(argc, argv, VERDICT_ALLOW, summary);
}

int command_deny(int argc, char **argv) {
    const char *summary = "Denies a request from askfirst pending. The paused call fails with EACCES.";
    return answer_request(argc, argv, VERDICT_DENY, summary);
}
