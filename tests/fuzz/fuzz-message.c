/* The fields of the daemon's messages, and the prompt that a request makes. An input's line is "KEY VALUE". */
#include "policy/config/identity.h"
#include "protocol/answer.h"
#include "protocol/grant.h"
#include "protocol/protocol.h"
#include "protocol/report.h"
#include "protocol/run_info.h"
#include "protocol/wording/choices.h"
#include "protocol/wording/prompt.h"
#include "tests/fuzz/fuzz.h"
#include "ui/terminal/card.h"

static void add_field(GVariantBuilder *fields, const char *key, const char *value) {
    static const char *const texts[] = {"id", "agent", "run", "kind", "scope", "verdict", "warning", "summary", NULL};
    static const char *const lists[] = {"parents", "others", "argv", "secrets", "display", NULL};
    static const char *const numbers[] = {"created", "expires", "count", "started", "timeout", NULL};

    g_auto(GStrv) words = g_strsplit(value, " ", -1);
    g_autofree char *text = g_utf8_make_valid(value, -1);
    if (g_strv_contains(texts, key))
        field_text(fields, key, text);
    else if (g_strv_contains(lists, key))
        field_list(fields, key, words);
    else if (g_strv_contains(numbers, key))
        field_number(fields, key, g_ascii_strtoll(value, NULL, 10));
    else
        field_bytes(fields, key, value);
}

/* A tab in a value stands for a line break. */
static GVariant *fields_of(const char *text) {
    GVariantBuilder fields = G_VARIANT_BUILDER_INIT(G_VARIANT_TYPE_VARDICT);
    g_auto(GStrv) lines = g_strsplit(text, "\n", -1);
    for (char **line = lines; *line; line++) {
        char *value = g_strdelimit(*line, "\t", '\n');
        const char *key = strsep(&value, " ");
        if (value && g_str_is_ascii(key))
            add_field(&fields, key, value);
    }
    return g_variant_ref_sink(g_variant_builder_end(&fields));
}

/* The run's text moves no cursor, and the card fits the screen. */
static void check_card(const Request *request, struct winsize screen) {
    static GRegex *style;
    if (!style)
        style = g_regex_new("\033\\[[0-9;]*m", G_REGEX_RAW, 0, NULL);

    Keys keys = {0};
    keys_show(&keys, request, 0);
    g_auto(GStrv) lines = card_lines(request, &keys, 1, screen);
    g_assert_cmpuint(g_strv_length(lines), <, screen.ws_row);
    for (char **line = lines; *line; line++)
        assert_safe_to_show(g_regex_replace_literal(style, *line, -1, 0, "", 0, NULL));
}

static void check_prompt(const Request *request) {
    g_auto(GStrv) targets = choices_of_request(request);
    for (char **target = targets; *target; target++) {
        assert_safe_to_show(prompt_summary(request, *target));
        assert_safe_to_show(prompt_title(request, *target, &(bool){false}));
    }
    check_card(request, (struct winsize){.ws_row = 24, .ws_col = 80});
    check_card(request, (struct winsize){.ws_row = 8, .ws_col = 30});
}

static void check_request(GVariant *fields) {
    g_autoptr(Request) request = request_from_variant(fields, NULL);
    if (!request)
        return;

    g_autoptr(GVariant) sent = g_variant_ref_sink(request_to_variant(request));
    g_autoptr(Request) received = request_from_variant(sent, NULL);
    g_autoptr(Request) copy = request_copy(received);
    g_autoptr(GVariant) sent_on = g_variant_ref_sink(request_to_variant(copy));
    g_assert_true(g_variant_equal(sent, sent_on));

    /* The daemon adds the ID and an agent's name that it has checked. A broker gives every file by its whole path. */
    bool is_from_daemon = request->id && request->agent && agent_name_check(request->agent, NULL);
    bool has_whole_paths = request->target[0] == '/' && request->path[0] == '/';
    if (is_from_daemon && (has_whole_paths || !kind_is_file(request->kind)))
        check_prompt(request);
}

/* A grant that is accepted is for no other agent than it names. */
static void check_grant(GVariant *fields) {
    Grant grant;
    if (grant_from_variant(fields, &grant, NULL) && grant_is_for(&grant, "claude", NULL, NULL, NULL))
        g_assert_true(g_str_equal(grant.agent, "claude") || g_str_has_prefix(grant.agent, "claude/"));
}

static void check_answer(GVariant *fields) {
    const char *verdict = "";
    const char *scope = "";
    g_variant_lookup(fields, "verdict", "&s", &verdict);
    g_variant_lookup(fields, "scope", "&s", &scope);
    g_autoptr(GVariant) arguments = g_variant_ref_sink(g_variant_new("(sss@a{sv})", "1", verdict, scope, fields));

    Answer answer;
    if (answer_from_variant(arguments, &answer, NULL) && answer.verdict != VERDICT_DENY)
        g_assert_true(g_str_equal(verdict, "allow") || g_str_equal(verdict, "allow-masked"));
}

int LLVMFuzzerTestOneInput(const guint8 *data, size_t size) {
    g_autofree char *text = fuzz_text(data, size);
    g_autoptr(GVariant) fields = fields_of(text);
    check_request(fields);
    check_grant(fields);
    check_answer(fields);

    Report report;
    g_assert_true(!report_from_variant(fields, &report, NULL) || report.target);
    LimitReport limit;
    g_assert_true(!limit_report_from_variant(fields, &limit, NULL) || limit.outcome);
    g_autoptr(RunInfo) info = run_info_from_variant(fields, NULL);
    g_assert_true(!info || !strchr(info->agent, '/'));
    return 0;
}
