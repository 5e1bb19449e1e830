#include "daemon/methods/checks.h"

#include "daemon/log/chain.h"
#include "daemon/log/sealing.h"
#include "protocol/protocol.h"

/* Returns the method's floating tuple, or NULL. */
typedef GVariant *(*CheckFunc)(Store *store, const char *kept_head, GError **error);

typedef struct {
    CheckFunc func;
    char *database;
    char *kept_head;
    Reply reply;
} Check;

static void check_free(gpointer data) {
    Check *check = data;
    g_free(check->database);
    g_free(check->kept_head);
    g_free(check);
}

static GVariant *verify_log(Store *store, const char *kept_head, GError **error) {
    gint64 entries;
    g_autofree char *head = NULL;
    if (!chain_verify(store, kept_head, &entries, &head, error))
        return NULL;
    if (!sealing_verify(store, error))
        return NULL;

    GVariantBuilder result = G_VARIANT_BUILDER_INIT(G_VARIANT_TYPE_VARDICT);
    g_variant_builder_add(&result, "{sv}", "entries", g_variant_new_int64(entries));
    field_text(&result, "head", head);
    return g_variant_new("(a{sv})", &result);
}

/* SQLite checks the structure of its pages but not what they hold. For the log, the hash chain does that. */
static GVariant *check_database(Store *store, const char *kept_head, GError **error) {
    if (!store_check_integrity(store, error))
        return NULL;
    if (!sealing_verify(store, error))
        return NULL;

    gint64 entries;
    g_autofree char *head = NULL;
    g_autoptr(GError) damage = NULL;
    if (!chain_verify(store, kept_head, &entries, &head, &damage)) {
        (void)fail(error, "%s is damaged: %s; " STORE_DAMAGE_ADVICE, store_path(store), damage->message);
        return NULL;
    }
    return g_variant_new("()");
}

static void run_check(GTask *task, gpointer source G_GNUC_UNUSED, gpointer data,
                      GCancellable *cancellable G_GNUC_UNUSED) {
    const Check *check = data;
    g_autoptr(GError) error = NULL;
    g_autoptr(Store) store = store_open(check->database, &error);
    GVariant *result = store ? check->func(store, check->kept_head, &error) : NULL;

    if (result)
        reply_return(check->reply, result);
    else
        reply_fail(check->reply, error);
    g_task_return_boolean(task, TRUE);
}

static void start_check(CheckFunc func, const Store *store, const char *kept_head, Reply reply) {
    Check *check = g_new(Check, 1);
    *check = (Check){func, g_strdup(store_path(store)), g_strdup(kept_head), reply};

    g_autoptr(GTask) task = g_task_new(NULL, NULL, NULL, NULL);
    g_task_set_task_data(task, check, check_free);
    g_task_run_in_thread(task, run_check);
}

void checks_verify_log(const Store *store, const char *kept_head, Reply reply) {
    start_check(verify_log, store, kept_head, reply);
}

void checks_check_database(const Store *store, Reply reply) {
    start_check(check_database, store, NULL, reply);
}
