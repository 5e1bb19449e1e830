#include "daemon/scratch.h"

enum { KEPT_DAYS = 30 };

static GVariant *values_of(const Message *message) {
    g_autoptr(GVariant) identity = g_variant_get_child_value(message->arguments, 0);
    g_auto(GVariantDict) values = G_VARIANT_DICT_INIT(message->run->info);
    g_variant_dict_insert_value(&values, "identity", identity);
    g_variant_dict_insert(&values, "now", "x", g_get_real_time());
    return g_variant_dict_end(&values);
}

void scratch_prune(Service *service) {
    store_note(service->store, "DELETE FROM scratch WHERE created < :limit",
               g_variant_new_parsed("{'limit': <%x>}", g_get_real_time() - KEPT_DAYS * G_TIME_SPAN_DAY));
}

bool scratch_on_claim(const Message *message, GError **error G_GNUC_UNUSED) {
    store_note(message->service->store, "INSERT INTO scratch VALUES (:identity, :agent, :project, :now)",
               values_of(message));
    return message_reply(message, "()");
}

bool scratch_on_owns(const Message *message, GError **error) {
    g_autoptr(GVariant) rows =
        store_query(message->service->store,
                    "SELECT 1 FROM scratch WHERE identity = :identity AND agent = :agent AND project IS :project",
                    values_of(message), error);
    return rows && message_reply(message, "(b)", g_variant_n_children(rows) > 0);
}
