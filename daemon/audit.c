#include "daemon/audit.h"

#include "daemon/announce.h"
#include "daemon/chain.h"
#include "daemon/grants.h"
#include "daemon/prune.h"
#include "policy/rules/secrets.h"

char *audit_scrub(const Run *run, const char *text) {
    g_autofree const char **values = NULL;
    if (run)
        g_variant_lookup(run->info, "secrets", "^a&ay", &values);
    return secrets_scrub(text, values);
}

static void scrub_field(GVariantDict *entry, const char *key, const Run *run) {
    g_autoptr(GVariant) value = g_variant_dict_lookup_value(entry, key, G_VARIANT_TYPE_BYTESTRING);
    g_autofree char *clean = value ? audit_scrub(run, g_variant_get_bytestring(value)) : NULL;
    if (clean)
        g_variant_dict_insert(entry, key, "^ay", clean);
}

void audit_add(Service *service, const char *event, const Run *run, const char *by, GVariant *fields) {
    g_autoptr(GVariant) held = fields ? g_variant_ref_sink(fields) : NULL;
    g_auto(GVariantDict) entry = G_VARIANT_DICT_INIT(held);
    g_variant_dict_insert(&entry, "event", "s", event);
    if (by)
        g_variant_dict_insert(&entry, "by", "s", by);
    if (run) {
        g_variant_dict_insert(&entry, "run", "s", run->id);
        g_variant_dict_insert(&entry, "agent", "s", run->agent);
        if (run->project)
            g_variant_dict_insert(&entry, "project", "^ay", run->project);
    }
    scrub_field(&entry, "target", run);
    scrub_field(&entry, "path", run);
    scrub_field(&entry, "program", run);
    scrub_field(&entry, "project", NULL); /* A filter has to find it again, whatever the run's variables were. */
    chain_append(service->store, &entry);
    announce_change(service);
    prune_soon(service);
}

const char *audit_surface(GVariant *options, GError **error) {
    static const char *const surfaces[] = {"command", "terminal", "dialog", NULL};
    const char *by = field_get(options, "by") ?: surfaces[0];
    if (g_strv_contains(surfaces, by))
        return by;
    (void)fail(error, "unknown surface '%s'; use command, terminal or dialog", by);
    return NULL;
}

bool audit_on_record(const Message *message, GError **error G_GNUC_UNUSED) {
    Service *service = message->service;
    g_autoptr(GVariantIter) entries = NULL;
    g_variant_get(message->arguments, "(aa{sv})", &entries);
    store_note(service->store, "BEGIN IMMEDIATE", NULL);
    for (GVariant *entry; g_variant_iter_loop(entries, "@a{sv}", &entry);) {
        const char *event = field_get(entry, "event"), *grant = field_get(entry, "grant");
        if (grant)
            grants_mark_used(service, grant);
        if (event)
            audit_add(service, event, message->run, NULL, entry);
    }
    store_note(service->store, "COMMIT", NULL);
    return message_reply(message, "()");
}
