#include "daemon/desktop/text.h"

#include "protocol/wording/prompt.h"
#include "protocol/wording/words.h"

enum { SUBJECT_LENGTH = 64, DETAIL_LENGTH = 40, MAX_DIFF_LINES = 3 };

char *text_summary(const Request *request) {
    bool is_complete;
    return prompt_title(request, prompt_first_target(request), &is_complete);
}

static bool summary_names_target(const Request *request) {
    bool is_complete;
    g_free(prompt_title(request, prompt_first_target(request), &is_complete));
    return is_complete;
}

static void add_line(GString *body, const char *label, const char *value, int max_length) {
    if (!value)
        return;

    g_autofree char *shown = words_brief(value, max_length);
    g_string_append_printf(body, "%s%s\n", label, shown);
}

/* The marks show where the run's text ends, on a server that joins the lines. */
static void add_quote(GString *body, const char *label, const char *text) {
    if (!text)
        return;

    g_autofree char *shown = words_quoted(text, SUBJECT_LENGTH);
    g_string_append_printf(body, "%s“%s”\n", label, shown);
}

static bool is_file_heading(const char *line) {
    return g_str_has_prefix(line, "--- ") || g_str_has_prefix(line, "+++ ");
}

/* Quotes the first added lines, which are what would run, and counts all the changed lines that are left out. */
static void add_diff(GString *body, const char *diff) {
    g_auto(GStrv) lines = words_lines(diff);
    guint shown = 0;
    guint left_out = 0;

    for (guint i = 0; lines[i]; i++) {
        const char *line = lines[i];
        if ((line[0] != '+' && line[0] != '-') || (i < 2 && is_file_heading(line)))
            continue;

        if (line[0] == '+' && shown < MAX_DIFF_LINES) {
            add_quote(body, "Adds ", line + 1);
            shown++;
        } else {
            left_out++;
        }
    }

    if (left_out > 0)
        g_string_append_printf(body, "%u changed %s not shown.\n", left_out, left_out == 1 ? "line is" : "lines are");
}

static void add_target(GString *body, const Request *request) {
    if (!summary_names_target(request)) {
        g_autofree char *subject = words_subject(request->kind, prompt_first_target(request));
        add_line(body, "", subject, SUBJECT_LENGTH);
    }
    if (request->kind == KIND_URL)
        add_line(body, "", request->target, SUBJECT_LENGTH);
    if (request->others)
        g_string_append_printf(body, "and %u more\n", g_strv_length(request->others));
}

static void add_reach(GString *body, const Request *request) {
    const char *reach = prompt_reach(request, prompt_first_target(request));
    if (reach)
        g_string_append_printf(body, "Allow lets it %s.\n", reach);
}

char *text_body(const Request *request) {
    GString *body = g_string_new("");
    const char *target = prompt_first_target(request);

    add_target(body, request);
    if (request->warning)
        g_string_append_printf(body, "%s\n", request->warning);
    if (request->diff)
        add_diff(body, request->diff);

    /* Servers cut off the end, so the run's own text could push this out of sight. */
    if (prompt_understates(request))
        add_reach(body, request);

    add_line(body, "First: ", prompt_file(request, target), SUBJECT_LENGTH);
    add_line(body, "To: ", request->destination, SUBJECT_LENGTH);
    add_quote(body, "It says: ", request->reason);
    if (request->party != PARTY_AGENT)
        add_quote(body, "Command: ", prompt_command(request));
    if (!prompt_understates(request))
        add_reach(body, request);

    if (request->party == PARTY_AGENT)
        add_line(body, "Command: ", prompt_command(request), SUBJECT_LENGTH);
    add_line(body, "Program: ", request->program ? request->program : "unknown", DETAIL_LENGTH);
    add_line(body, "Project: ", request->project ? request->project : "none", DETAIL_LENGTH);
    g_string_truncate(body, body->len - 1);
    return g_string_free(body, FALSE);
}

char *text_command(const Request *request) {
    g_autofree char *command = prompt_allow_command(request, STAGE_WAITING);
    return g_strconcat("In another terminal: ", command, NULL);
}

const char *text_allow_label(const Request *request) {
    if (request->mask)
        return "Allow Without Secrets for This Run";
    if (request_local_target(request))
        return "This Computer Only, for This Run";
    if (request->kind == KIND_URL || request->diff)
        return "Allow Once";
    return "Allow Until This Run Ends";
}

const char *text_remember_label(const Request *request) {
    if (request->kind == KIND_URL || request->diff)
        return "";
    if (request->mask)
        return request->project ? "Same for This Project" : "Same from Now On";
    if (request->project)
        return "Always in This Project";
    return "Always Allow";
}

const char *text_dialog_label(const Request *request) {
    return request->warning ? "Review" : "Details";
}
