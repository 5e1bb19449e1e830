/* pending, allow and deny: the requests that wait for an answer, and those that ended without an allow. */
#include "base/path.h"
#include "base/places.h"
#include "policy/config/target.h"
#include "protocol/answer.h"
#include "protocol/protocol.h"
#include "protocol/request.h"
#include "protocol/wording/words.h"
#include "ui/cli/commands.h"
#include "ui/cli/details.h"
#include "ui/cli/listing.h"
#include "ui/cli/manager.h"
#include "ui/cli/usage.h"
#include <stdio.h>

/* What the JSON has of every request, whether it waits or was missed. */
// clang-format off
#define DETAIL_COLUMNS \
    {.key = "run"}, {.key = "path"}, {.key = "summary"}, {.key = "diff"}, {.key = "others"}, {.key = "mask"}, \
    {.key = "verb"}, {.key = "narrow"}, {.key = "wider"}, {.key = "destination"}, {.key = "node"}, \
    {.key = "arguments"}, {.key = "created", .is_time = true}
// clang-format on

static const Column columns[] = {
    {.key = "id", .heading = "ID"},
    {.key = "agent", .heading = "AGENT"},
    {.key = "kind", .heading = "KIND"},
    {.key = "target", .heading = "TARGET"},
    {.key = "program", .heading = "PROGRAM"},
    {.key = "project", .heading = "PROJECT"},
    {.key = "warning", .heading = "WARNING"},
    {.key = "subject", .heading = "SUBJECT"},
    {.key = "command", .heading = "COMMAND"},
    {.key = "reason", .heading = "REASON"},
    DETAIL_COLUMNS,
    {.key = "expires", .is_time = true},
    {0},
};

static const Column missed_columns[] = {
    {.key = "id", .heading = "ID"},
    {.key = "ended", .heading = "WHEN", .is_time = true},
    {.key = "outcome", .heading = "OUTCOME"},
    {.key = "run_state", .heading = "RUN"},
    {.key = "agent", .heading = "AGENT"},
    {.key = "kind", .heading = "KIND"},
    {.key = "target", .heading = "TARGET"},
    {.key = "project", .heading = "PROJECT"},
    {.key = "warning", .heading = "WARNING"},
    {.key = "program"},
    {.key = "subject"},
    {.key = "command"},
    {.key = "reason"},
    DETAIL_COLUMNS,
    {0},
};

/* Only the requests of ListMissed have a run_state. */
static RequestStage stage_of(GVariant *fields) {
    const char *run_state = field_get(fields, "run_state");
    if (!run_state)
        return STAGE_WAITING;
    return g_str_equal(run_state, "ended") ? STAGE_RUN_ENDED : STAGE_MISSED;
}

static void print_details(GVariant *list) {
    for (gsize i = 0; i < g_variant_n_children(list); i++) {
        g_autoptr(GVariant) fields = g_variant_get_child_value(list, i);
        g_autoptr(Request) request = request_from_variant(fields, NULL);
        if (request)
            details_print(request, stage_of(fields));
    }
}

/* Whoever comes to look for a request may be too late for it. */
static void mention_missed(void) {
    g_autoptr(GVariant) missed = manager_list("ListMissed", NULL, NULL);
    gsize count = missed ? g_variant_n_children(missed) : 0;
    if (count > 0)
        printf("\nMissed or denied earlier: %zu; see askfirst pending --missed\n", count);
}

int command_pending(int argc, char **argv) {
    gboolean json = FALSE;
    gboolean lists_missed = FALSE;
    const GOptionEntry options[] = {
        OPTION_FLAG("missed", &lists_missed, "List those that got no answer or were denied; allow takes their IDs"),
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

    g_autoptr(GVariant) requests = manager_list(lists_missed ? "ListMissed" : "ListPending", NULL, &error);
    if (!requests)
        return report_failure(error);

    listing_print(lists_missed ? missed_columns : columns, json, requests);
    if (json || !isatty(STDOUT_FILENO))
        return EXIT_SUCCESS;

    print_details(requests);
    if (!lists_missed)
        mention_missed();
    return EXIT_SUCCESS;
}

#define OPTION_SCOPE(value)                                                                                            \
    OPTION_VALUE("scope", value, "SCOPE", "once (ten seconds), run (the default), project or always")

/* The request with this ID in the list that `method` returns. Without one, `error` is set only if the call has failed.
 */
static Request *find_listed(const char *method, const char *id, GError **error) {
    g_autoptr(GVariant) list = manager_list(method, NULL, error);
    if (!list)
        return NULL;

    g_autoptr(GPtrArray) requests = request_list_from_variant(list);
    for (guint i = 0; i < requests->len; i++) {
        const Request *request = requests->pdata[i];
        if (g_str_equal(request->id, id))
            return request_copy(request);
    }
    return NULL;
}

static Request *find_request(const char *id, GError **error) {
    Request *request = find_listed("ListPending", id, error);
    if (request || *error)
        return request;

    request = find_listed("ListMissed", id, NULL);
    if (!request)
        (void)fail(error, "no request has the ID '%s'; see askfirst pending and askfirst pending --missed", id);
    return request;
}

static bool has_ended(const char *id) {
    g_autoptr(GError) error = NULL;
    g_autoptr(Request) waiting = find_listed("ListPending", id, &error);
    return !waiting && !error;
}

static bool was_denied(const char *id) {
    g_autoptr(GVariant) missed = manager_list("ListMissed", NULL, NULL);
    for (gsize i = 0; missed && i < g_variant_n_children(missed); i++) {
        g_autoptr(GVariant) fields = g_variant_get_child_value(missed, i);
        if (g_strcmp0(field_get(fields, "id"), id) == 0)
            return g_strcmp0(field_get(fields, "outcome"), "denied") == 0;
    }
    return false;
}

/* Returns the exit status. */
static int allow_missed(const Answer *answer) {
    bool takes_back_deny = was_denied(answer->request);

    g_autoptr(GError) error = NULL;
    g_autoptr(GVariant) reply = manager_call("AllowMissed", answer_to_variant(answer), &error);
    if (!reply)
        return report_failure(error);

    if (takes_back_deny)
        words_say("your Deny is taken back, and whatever else it covered will ask again");
    if (isatty(STDERR_FILENO))
        words_say("allowed; the call that asked has already failed, so have the agent try again");
    return EXIT_SUCCESS;
}

/* Returns the exit status. */
static int send_answer(const char *id, Answer answer) {
    g_autofree char *valid_id = g_utf8_make_valid(id, -1); /* D-Bus carries no other strings. */
    answer.request = valid_id;
    answer.by = DECIDER_COMMAND;

    g_autoptr(GError) error = NULL;
    g_autoptr(GVariant) reply = manager_call("Answer", answer_to_variant(&answer), &error);
    if (reply)
        return EXIT_SUCCESS;

    if (answer.verdict == VERDICT_ALLOW && has_ended(valid_id))
        return allow_missed(&answer);
    return report_failure(error);
}

/* A file's own path is taken as it is, since it may be a symlink that is to be deleted. */
static char *parse_target(const Request *request, const char *text, GError **error) {
    g_autofree char *directory = g_get_current_dir();
    g_autofree char *expanded = path_expand(text, places_home(), directory);
    if (kind_is_file(request->kind) && g_str_equal(expanded, request->path))
        return g_steal_pointer(&expanded);

    g_autofree char *target = target_parse(request->kind, text, directory, NULL, error);
    if (!target)
        return NULL;

    const char *widest = request->wider ? request->wider : request->target;
    if (!target_covers(request->kind, widest, target)) {
        (void)fail(error, "%s is not within %s, the most that this request offers; see askfirst grant", target, widest);
        return NULL;
    }
    return g_steal_pointer(&target);
}

/* Returns the exit status. */
static int allow_target(const Request *request, const char *text, Answer answer) {
    g_autoptr(GError) error = NULL;
    if (request->kind == KIND_URL) {
        (void)fail(&error, "a web page is allowed as it is, and takes no --target");
        return report_usage(error);
    }

    g_autofree char *target = parse_target(request, text, &error);
    if (!target)
        return report_failure(error);

    answer.target = target;
    return send_answer(request->id, answer);
}

int command_allow(int argc, char **argv) {
    g_autofree char *scope_text = NULL;
    g_autofree char *target_text = NULL;
    gboolean is_narrow = FALSE;
    gboolean is_local = FALSE;
    gboolean is_masked = FALSE;
    const GOptionEntry options[] = {
        OPTION_SCOPE(&scope_text),
        OPTION_FLAG("narrow", &is_narrow, "Allow only the file or port that the program named"),
        OPTION_VALUE("target", &target_text, "TARGET", "Allow this folder or domain around what the program named"),
        OPTION_FLAG("local", &is_local, "Open a port to this computer only, and not to the network"),
        OPTION_FLAG("masked", &is_masked, "Let a secret file be read with stand-ins for its secrets"),
        {0},
    };
    const Usage usage = {
        .operands = "ID",
        .summary = "Allows a request from askfirst pending. The paused call goes on.\n"
                   "One from askfirst pending --missed is allowed when the program tries again.",
        .options = options,
    };

    g_autoptr(GError) error = NULL;
    g_auto(GStrv) operands = usage_parse(&usage, argc, argv, &error);
    if (!operands)
        return report_usage(error);

    Scope scope = SCOPE_RUN;
    if (scope_text && !scope_parse(scope_text, &scope, &error))
        return report_usage(error);

    Answer answer = {.verdict = VERDICT_ALLOW, .scope = scope, .is_masked = is_masked};
    int ways = (target_text != NULL) + is_narrow + is_local + is_masked;
    if (ways > 1) {
        (void)fail(&error, "give only one of --narrow, --target, --local and --masked");
        return report_usage(error);
    }
    if (ways == 0)
        return send_answer(operands[0], answer);

    g_autoptr(Request) request = find_request(operands[0], &error);
    if (!request)
        return report_failure(error);
    if (is_local && !request_local_target(request)) {
        (void)fail(&error, "--local is for a request to listen on a port of all addresses");
        return report_usage(error);
    }
    if (is_masked && !request->mask) {
        (void)fail(&error, "--masked is for a request to read a secret file that has a masked view, such as .env");
        return report_usage(error);
    }

    if (target_text)
        return allow_target(request, target_text, answer);

    answer.target = is_narrow ? request->path : request_local_target(request);
    return send_answer(request->id, answer);
}

int command_deny(int argc, char **argv) {
    g_autofree char *scope_text = NULL;
    g_autofree char *note = NULL;
    const GOptionEntry options[] = {
        OPTION_SCOPE(&scope_text),
        OPTION_VALUE("note", &note, "TEXT", "Tell the model this with the denial; up to 300 characters"),
        {0},
    };
    const Usage usage = {
        .operands = "ID",
        .summary = "Denies a request from askfirst pending. The paused call fails with EACCES.",
        .options = options,
    };

    g_autoptr(GError) error = NULL;
    g_auto(GStrv) operands = usage_parse(&usage, argc, argv, &error);
    if (!operands)
        return report_usage(error);

    Scope scope = SCOPE_RUN;
    if (scope_text && !scope_parse(scope_text, &scope, &error))
        return report_usage(error);

    return send_answer(operands[0], (Answer){.verdict = VERDICT_DENY, .scope = scope, .note = note});
}
