#include "daemon/service/audit.h"

void audit_add(Service *service, const char *event, const Run *run, const char *by, GVariant *fields) {
    g_autoptr(GVariant) held = fields ? g_variant_ref_sink(fields) : NULL;
    g_auto(GVariantDict) entry = G_VARIANT_DICT_INIT(held);
    g_variant_dict_insert(&entry, "time", "x", g_get_real_time());
    g_variant_dict_insert(&entry, "event", "s", event);
    if (by)
        g_variant_dict_insert(&entry, "by", "s", by);
    if (run) {
        g_variant_dict_insert(&entry, "run", "s", run->id);
        g_variant_dict_insert(&entry, "agent", "s", run->agent);
        if (run->project)
            g_variant_dict_insert(&entry, "project", "^ay", run->project);
    }
    store_note(service->store,
               "INSERT INTO log (time, event, agent, project, run, kind, target, verdict, by, program, count) VALUES"
               " (:time, :event, :agent, :project, :run, :kind, :target, :verdict, :by, :program, :count)",
               g_variant_dict_end(&entry));
}

bool audit_on_record(const Message *message, GError **error G_GNUC_UNUSED) {
    g_autoptr(GVariantIter) denials = NULL;
    g_variant_get(message->arguments, "(aa{sv})", &denials);
    store_note(message->service->store, "BEGIN IMMEDIATE", NULL);
    for (GVariant *denial; g_variant_iter_loop(denials, "@a{sv}", &denial);) {
        g_auto(GVariantDict) entry = G_VARIANT_DICT_INIT(denial);
        g_variant_dict_insert(&entry, "verdict", "s", "deny");
        audit_add(message->service, "denial", message->run, NULL, g_variant_dict_end(&entry));
    }
    store_note(message->service->store, "COMMIT", NULL);
    return message_reply(message, "()");
}

bool audit_on_list(const Message *message, GError **error) {
    const char *agent, *after;
    g_variant_get(message->arguments, "(&s&s)", &agent, &after);
    g_autoptr(GVariant) entries = store_query(
        message->service->store,
        "SELECT CAST(id AS TEXT) AS id, time, event, agent, project, run, kind, target, verdict, by, program, count"
        " FROM log WHERE log.id > CAST(:after AS INTEGER) AND :agent IN ('', agent) ORDER BY log.id LIMIT 500",
        g_variant_new_parsed("{'agent': <%s>, 'after': <%s>}", agent, after), error);
    return entries && message_reply(message, "(@aa{sv})", entries);
}
