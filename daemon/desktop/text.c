#include "daemon/desktop/text.h"

#include "protocol/wording/words.h"

enum { SUBJECT_LENGTH = 64, DETAIL_LENGTH = 40 };

char *text_summary(const Request *request) {
    bool is_complete;
    return words_title(request->agent, request->kind, request->target, &is_complete);
}

static bool summary_names_target(const Request *request) {
    bool is_complete;
    g_free(words_title(request->agent, request->kind, request->target, &is_complete));
    return is_complete;
}

static void add_line(GString *body, const char *label, const char *value, int max_length) {
    g_autofree char *shown = words_brief(value, max_length);
    g_string_append_printf(body, "%s%s\n", label, shown);
}

static void add_quote(GString *body, const char *label, const char *text) {
    if (!text)
        return;

    g_autofree char *shown = words_quoted(text, SUBJECT_LENGTH);
    g_string_append_printf(body, "%s%s\n", label, shown);
}

char *text_body(const Request *request) {
    GString *body = g_string_new("");

    if (!summary_names_target(request)) {
        g_autofree char *subject = words_subject(request->kind, request->target);
        add_line(body, "", subject, SUBJECT_LENGTH);
    }
    if (request->kind == KIND_URL)
        add_line(body, "", request->target, SUBJECT_LENGTH);
    if (request->others)
        g_string_append_printf(body, "and %u more\n", g_strv_length(request->others));
    if (request->warning)
        g_string_append_printf(body, "%s\n", request->warning);

    add_quote(body, "Command: ", request->party == PARTY_AGENT ? WORDS_NO_COMMAND : request->command);
    add_quote(body, "It says: ", request->reason);
    add_line(body, "Program: ", request->program ? request->program : "unknown", DETAIL_LENGTH);
    add_line(body, "Project: ", request->project ? request->project : "none", DETAIL_LENGTH);
    g_string_append_printf(body, "Or type: askfirst allow %s%s", request->id, request->mask ? " --masked" : "");
    return g_string_free(body, FALSE);
}

const char *text_remember_label(const Request *request) {
    if (request->kind == KIND_URL)
        return "";
    if (request->mask)
        return request->project ? "The Same, Always in This Project" : "The Same, Always";
    if (request->project)
        return "Always in This Project";
    return "Always Allow";
}

const char *text_dialog_label(const Request *request) {
    return request->warning ? "Review" : "Details";
}
