#include "daemon/log/sealing.h"

#include "daemon/log/chain.h"
#include "protocol/protocol.h"

bool sealing_read_key(Store *store, char **key, GError **error) {
    return store_query(store, "SELECT public FROM log_key", NULL, row_read_string, key, error);
}

/* `text` is the stored key, or NULL for none. */
static bool parse_stored_key(const char *text, Sealing *sealing, GError **error) {
    sealing->is_on = text != NULL;
    if (sealing->is_on && !public_key_parse(text, &sealing->key, NULL))
        return fail(error, "the log's public key is damaged, so nothing is logged; run askfirst log --encrypt again");
    return true;
}

bool sealing_load(Store *store, Sealing *sealing, GError **error) {
    g_autofree char *text = NULL;
    if (!sealing_read_key(store, &text, error))
        return false;
    return parse_stored_key(text, sealing, error);
}

/* The key that the log's latest word on encryption names: "" for none, or NULL if no such entry is left. */
static bool read_logged_key(Store *store, char **key, GError **error) {
    static const char sql[] = "SELECT ifnull(CAST(target AS TEXT), '') FROM log"
                              " WHERE event IN ('encrypt', 'no-encrypt') ORDER BY id DESC LIMIT 1";
    return store_query(store, sql, NULL, row_read_string, key, error);
}

static bool agrees_with_log(const char *stored, const char *logged) {
    return !logged || g_str_equal(logged, stored ? stored : "");
}

bool sealing_verify(Store *store, GError **error) {
    g_autofree char *stored = NULL;
    if (!sealing_read_key(store, &stored, error))
        return false;
    if (!parse_stored_key(stored, &(Sealing){0}, error))
        return false;

    g_autofree char *logged = NULL;
    if (!read_logged_key(store, &logged, error))
        return false;

    if (!agrees_with_log(stored, logged))
        return fail(error, "the log's public key was changed or removed, and no entry says so; run askfirst log "
                           "--encrypt or --no-encrypt");
    return true;
}

static bool replace_key(Store *store, void *data, GError **error) {
    const PublicKey *key = data;
    g_autofree char *text = key ? public_key_format(key) : NULL;
    g_autofree char *earlier = NULL;
    if (!sealing_read_key(store, &earlier, error))
        return false;

    g_autofree char *logged = NULL;
    if (!read_logged_key(store, &logged, error))
        return false;
    if (g_strcmp0(earlier, text) == 0 && agrees_with_log(earlier, logged))
        return true;

    if (!store_execute(store, "DELETE FROM log_key", NULL, error))
        return false;

    g_autoptr(LogRow) row = log_row_new(&(LogEntry){.event = key ? LOG_EVENT_ENCRYPT : LOG_EVENT_NO_ENCRYPT}, NULL);
    if (!key)
        return chain_append(store, row, error);

    if (!store_execute(store, "INSERT INTO log_key VALUES (:key)", PARAMETERS(SQL_TEXT(":key", text)), error))
        return false;

    row->target = text; /* It must not be scrubbed, however much it looks like a secret. */
    return chain_append(store, row, error);
}

bool sealing_set_key(Store *store, const PublicKey *key, GError **error) {
    /* A key that nothing can be sealed to would cost every later entry. */
    if (key) {
        g_autofree char *trial = seal_fields(g_variant_new_parsed("@a{sv} {}"), key, error);
        if (!trial)
            return false;
    }
    return store_transact(store, COMMIT_DURABLE, replace_key, (void *)key, error);
}

char *sealing_project_tag(const char *project) {
    if (!project)
        return NULL;
    return g_compute_checksum_for_string(G_CHECKSUM_SHA256, project, -1);
}

static GVariant *private_fields(const LogRow *row) {
    GVariantBuilder fields = G_VARIANT_BUILDER_INIT(G_VARIANT_TYPE_VARDICT);
    field_bytes(&fields, "project", row->project);
    field_bytes(&fields, "target", row->target);
    field_bytes(&fields, "path", row->path);
    field_bytes(&fields, "program", row->program);
    field_bytes(&fields, "command", row->command);
    field_bytes(&fields, "method", row->method);
    field_bytes(&fields, "reason", row->reason);
    field_bytes(&fields, "note", row->note);
    return g_variant_builder_end(&fields);
}

bool sealing_append(Store *store, const LogRow *row, const Sealing *sealing, GError **error) {
    if (!sealing->is_on)
        return chain_append(store, row, error);

    g_autofree char *sealed = seal_fields(private_fields(row), &sealing->key, error);
    if (!sealed)
        return false;

    g_autofree char *tag = sealing_project_tag(row->project);
    const LogRow readable = {
        .time = row->time,
        .event = row->event,
        .agent = row->agent,
        .project = tag,
        .run = row->run,
        .kind = row->kind,
        .verdict = row->verdict,
        .scope = row->scope,
        .expires = row->expires,
        .by = row->by,
        .request = row->request,
        .grant = row->grant,
        .count = row->count,
        .subject = row->subject,
        .sealed = sealed,
    };
    return chain_append(store, &readable, error);
}
