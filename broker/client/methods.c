#include "broker/client/methods.h"

Registration daemon_begin_register(DaemonLink *link, const RunInfo *run) {
    GVariant *arguments = g_variant_ref_sink(g_variant_new("(@a{sv})", run_info_to_variant(run)));
    return (Registration){arguments, daemon_link_begin(link, "Register", arguments)};
}

GStrv daemon_finish_register(DaemonLink *link, Registration registration, GError **error) {
    g_autoptr(GVariant) arguments = registration.arguments;
    g_autoptr(GVariant) reply = daemon_link_finish(link, registration.call, NULL, error);
    if (!reply)
        return NULL;

    daemon_link_add_greeting(link, "Register", arguments);

    GStrv directories;
    g_variant_get(reply, "(^aay)", &directories);
    return directories;
}

void daemon_set_floor(DaemonLink *link, const char *const *trees) {
    g_autoptr(GVariant) arguments = g_variant_ref_sink(g_variant_new("(^aay)", trees));
    daemon_link_send(link, "SetFloor", arguments);
    daemon_link_add_greeting(link, "SetFloor", arguments);
}

OpenRequest daemon_begin_ask(DaemonLink *link, const Request *request, guint generation) {
    static _Atomic guint64 last_token;
    guint64 token = ++last_token;

    GVariant *arguments = g_variant_new("(tu@a{sv})", token, generation, request_to_variant(request));
    return (OpenRequest){token, daemon_link_begin(link, "Ask", arguments)};
}

/* The daemon takes calls in order. An earlier release's error for Ping proves as much as a reply. */
bool daemon_ask_waits(DaemonLink *link, OpenRequest request) {
    GVariant *reply = daemon_link_call(link, "Ping", NULL, NULL);
    g_clear_pointer(&reply, g_variant_unref);
    return !daemon_link_has_ended(request.call);
}

AskResult daemon_finish_ask(DaemonLink *link, OpenRequest request, const atomic_int *interruption) {
    g_autoptr(GVariant) reply = daemon_link_finish(link, request.call, interruption, NULL);
    if (!reply) {
        daemon_link_send(link, "Withdraw", g_variant_new("(t)", request.token));
        return ASK_UNREACHABLE;
    }

    const char *result;
    g_variant_get(reply, "(&s)", &result);
    return ask_result_parse(result);
}

char *daemon_fetch_note(DaemonLink *link, const char *grant, Kind kind, const char *target) {
    GVariant *arguments = g_variant_new("(ss^ay)", grant ? grant : "", kind_name(kind), target);
    g_autoptr(GVariant) reply = daemon_link_call(link, "FetchNote", arguments, NULL);
    if (!reply)
        return NULL;

    const char *note;
    g_variant_get(reply, "(^&ay)", &note);
    return note[0] ? g_strdup(note) : NULL;
}

bool daemon_give_answer(DaemonLink *link, const Answer *answer, GError **error) {
    g_autoptr(GVariant) reply = daemon_link_call(link, "Answer", answer_to_variant(answer), error);
    return reply != NULL;
}

static GVariant *arguments_of_reports(const Report *reports, size_t count) {
    GVariantBuilder list = G_VARIANT_BUILDER_INIT(G_VARIANT_TYPE("aa{sv}"));
    for (size_t i = 0; i < count; i++)
        g_variant_builder_add_value(&list, report_to_variant(&reports[i]));
    return g_variant_new("(aa{sv})", &list);
}

void daemon_report(DaemonLink *link, const Report *reports, size_t count) {
    daemon_link_send(link, "Record", arguments_of_reports(reports, count));
}

void daemon_report_and_wait(DaemonLink *link, const Report *reports, size_t count) {
    GVariant *reply = daemon_link_call(link, "Record", arguments_of_reports(reports, count), NULL);
    g_clear_pointer(&reply, g_variant_unref);
}

void daemon_report_limit(DaemonLink *link, const LimitReport *report) {
    daemon_link_send(link, "RecordLimit", g_variant_new("(@a{sv})", limit_report_to_variant(report)));
}

void daemon_note_scratch(DaemonLink *link, const char *identity) {
    daemon_link_send(link, "ClaimScratch", g_variant_new("(s)", identity));
}

bool daemon_knows_scratch(DaemonLink *link, const char *identity) {
    g_autoptr(GVariant) reply = daemon_link_call(link, "OwnsScratch", g_variant_new("(s)", identity), NULL);
    if (!reply)
        return false;

    gboolean is_known;
    g_variant_get(reply, "(b)", &is_known);
    return is_known;
}
