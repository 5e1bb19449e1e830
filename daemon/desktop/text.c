#include "daemon/desktop/text.h"

#include "protocol/protocol.h"
#include "protocol/wording/words.h"

enum { SUBJECT_LENGTH = 64, DETAIL_LENGTH = 40 };

static char *title_of(GVariant *request, bool *is_complete) {
    return words_title(field_get(request, "agent"), words_kind(field_get(request, "kind")),
                       field_get(request, "target"), is_complete);
}

char *text_summary(GVariant *request) {
    bool is_complete;
    return title_of(request, &is_complete);
}

static void add_line(GString *body, const char *label, const char *value, int most) {
    g_autofree char *shown = words_brief(value, most);
    g_string_append_printf(body, "%s%s\n", label, shown);
}

char *text_body(GVariant *request) {
    const char *target = field_get(request, "target"), *warning = field_get(request, "warning");
    Kind kind = words_kind(field_get(request, "kind"));
    bool is_complete;
    g_free(title_of(request, &is_complete));
    g_autofree char *subject = words_subject(kind, target);

    GString *body = g_string_new("");
    if (!is_complete)
        add_line(body, "", subject, SUBJECT_LENGTH);
    if (kind == KIND_URL)
        add_line(body, "", target, SUBJECT_LENGTH);
    if (warning)
        g_string_append_printf(body, "%s\n", warning);
    add_line(body, "Program: ", field_get(request, "program") ?: "unknown", DETAIL_LENGTH);
    add_line(body, "Project: ", field_get(request, "project") ?: "none", DETAIL_LENGTH);
    g_string_append_printf(body, "Or type: askfirst allow %s", field_get(request, "id"));
    return g_string_free(body, FALSE);
}

const char *text_remember(GVariant *request) {
    if (words_kind(field_get(request, "kind")) == KIND_URL)
        return "";
    return field_get(request, "project") ? "Always in This Project" : "Always Allow";
}
