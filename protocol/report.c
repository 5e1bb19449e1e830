#include "protocol/report.h"

#include "protocol/protocol.h"

static const char *const events[] = {
    [REPORT_DENIAL] = "denial", [REPORT_FIRST_USE] = "use", [REPORT_LATER_USE] = NULL, [REPORT_SECRET] = "secret"};

GVariant *report_to_variant(const Report *report) {
    bool is_denial = report->type == REPORT_DENIAL;

    GVariantBuilder fields = G_VARIANT_BUILDER_INIT(G_VARIANT_TYPE_VARDICT);
    field_text(&fields, "event", events[report->type]);
    field_text(&fields, "kind", kind_name(report->kind));
    field_bytes(&fields, "target", report->target);
    field_text(&fields, "verdict", verdict_name(is_denial ? VERDICT_DENY : VERDICT_ALLOW));
    field_text(&fields, "grant", report->grant);
    field_bytes(&fields, "program", report->program);
    party_add_to_fields(report->party, &fields);
    field_bytes(&fields, "command", report->command);
    field_bytes(&fields, "method", report->method);
    field_bytes(&fields, "path", report->path);
    if (is_denial) {
        field_text(&fields, "by", decider_name(report->by));
        field_number(&fields, "count", report->count);
    }
    return g_variant_builder_end(&fields);
}

static bool type_parse(const char *event, ReportType *type, GError **error) {
    for (ReportType each = 0; each < G_N_ELEMENTS(events); each++) {
        if (g_strcmp0(events[each], event) == 0) {
            *type = each;
            return true;
        }
    }
    return fail(error, "unknown event '%s'; use denial, use or secret", event);
}

bool report_from_variant(GVariant *fields, Report *report, GError **error) {
    const char *kind = field_get(fields, "kind");
    const char *by = field_get(fields, "by");
    Report read = {
        .target = field_get(fields, "target"),
        .grant = field_get(fields, "grant"),
        .program = field_get(fields, "program"),
        .party = party_from_fields(fields),
        .command = field_get(fields, "command"),
        .method = field_get(fields, "method"),
        .path = field_get(fields, "path"),
        .count = field_get_number(fields, "count"),
    };

    if (!kind || !read.target)
        return fail(error, "a report needs a kind and a target");
    if (!kind_parse_asked(kind, &read.kind, error))
        return false;
    if (!type_parse(field_get(fields, "event"), &read.type, error))
        return false;

    read.names_decider = by && decider_parse(by, &read.by);
    *report = read;
    return true;
}

GVariant *limit_report_to_variant(const LimitReport *report) {
    GVariantBuilder fields = G_VARIANT_BUILDER_INIT(G_VARIANT_TYPE_VARDICT);
    field_text(&fields, "limit", report->limit);
    field_text(&fields, "outcome", report->outcome);
    party_add_to_fields(report->party, &fields);
    field_bytes(&fields, "command", report->command);
    field_number(&fields, "count", report->count);
    return g_variant_builder_end(&fields);
}

bool limit_report_from_variant(GVariant *fields, LimitReport *report, GError **error) {
    *report = (LimitReport){
        .limit = field_get(fields, "limit"),
        .outcome = field_get(fields, "outcome"),
        .party = party_from_fields(fields),
        .command = field_get(fields, "command"),
        .count = field_get_number(fields, "count"),
    };

    if (!report->limit || !report->outcome)
        return fail(error, "a report of a limit needs the limit and an outcome");
    return true;
}
