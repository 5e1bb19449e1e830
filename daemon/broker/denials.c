#include "daemon/broker/denials.h"

#include "daemon/broker/link.h"

enum { MAX_DISTINCT = 1024, FIRST_FLUSH_MS = 200, SLOWEST_FLUSH_MS = 30 * 1000 };

struct Denials {
    Link *link;
    GMutex lock;
    GHashTable *by_key;
    GPtrArray *all;
    guint delay; /* It grows while only repeats come, so that a loop cannot fill the log. */
    guint timer;
};

Denials *denials_new(Link *link) {
    Denials *denials = g_new0(Denials, 1);
    denials->link = link;
    denials->by_key = g_hash_table_new(g_str_hash, g_str_equal);
    denials->all = g_ptr_array_new();
    return denials;
}

static void on_timer(gpointer denials) {
    denials_flush(denials);
}

static void schedule(Denials *denials, bool is_new) {
    if (denials->timer && !(is_new && denials->delay > FIRST_FLUSH_MS))
        return;
    denials->delay = is_new ? FIRST_FLUSH_MS : MIN(2 * denials->delay, SLOWEST_FLUSH_MS);
    denials->timer = g_timeout_add_once(denials->delay, on_timer, denials);
}

static Denial *denial_new(const Call *call, const char *target) {
    const Need *need = &call->need;
    const Rule *rule = need->rule;
    Denial denial = {.kind = need->kind, .target = g_strdup(target), .program = call_program(call), .by = need->by};
    denial.unit = g_strdup(rule && rule->effect != EFFECT_QUIET ? rule->target : target);
    if (target != need->target)
        denial.cause = g_strdup("too many to list");
    else if (rule && rule->effect == EFFECT_DENY && !rule->deliberate)
        denial.cause = g_strconcat("denied by ", rule->origin, NULL);
    else if (g_str_equal(need->by, "protected") || g_str_equal(need->by, "too broad"))
        denial.cause = g_strdup(need->by);
    return g_memdup2(&denial, sizeof denial);
}

bool denials_add(Denials *denials, const Call *call) {
    const Need *need = &call->need;
    G_GNUC_UNUSED g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&denials->lock);
    g_autofree char *key = g_strdup_printf("%d %s %s", need->kind, need->by, need->target);
    const char *target = need->target;
    if (denials->all->len >= MAX_DISTINCT && !g_hash_table_contains(denials->by_key, key)) {
        g_free(key);
        key = g_strdup_printf("%d %s", need->kind, need->by);
        target = "(others)";
    }

    Denial *denial = g_hash_table_lookup(denials->by_key, key);
    bool is_new = !denial;
    if (is_new) {
        denial = denial_new(call, target);
        g_hash_table_insert(denials->by_key, g_steal_pointer(&key), denial);
        g_ptr_array_add(denials->all, denial);
    }
    denial->count++;
    denial->unsent++;
    schedule(denials, is_new);
    return is_new && target == need->target;
}

void denials_flush(Denials *denials) {
    g_auto(GVariantBuilder) batch = G_VARIANT_BUILDER_INIT(G_VARIANT_TYPE("aa{sv}"));
    bool any = false;
    g_mutex_lock(&denials->lock);
    denials->timer = 0;
    for (guint i = 0; i < denials->all->len; i++) {
        Denial *denial = denials->all->pdata[i];
        if (!denial->unsent)
            continue;
        g_variant_builder_open(&batch, G_VARIANT_TYPE_VARDICT);
        field_text(&batch, "kind", kind_name(denial->kind));
        field_bytes(&batch, "target", denial->target);
        field_text(&batch, "verdict", "deny");
        field_text(&batch, "by", denial->by);
        field_bytes(&batch, "program", denial->program);
        field_number(&batch, "count", denial->unsent);
        g_variant_builder_close(&batch);
        denial->unsent = 0;
        any = true;
    }
    g_mutex_unlock(&denials->lock);
    if (any)
        link_send(denials->link, "Record", g_variant_new("(aa{sv})", &batch));
}

const GPtrArray *denials_all(const Denials *denials) {
    return denials->all;
}
