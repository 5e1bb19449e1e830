#include "broker/report/denials.h"

#include "broker/client/daemon_link.h"
#include "protocol/grant.h"

enum {
    MAX_DISTINCT = 1024,
    BATCH = 64, /* The daemon serves no other run while it writes one. */
    NEW_DELAY_MS = 200,
    FIRST_REPEAT_DELAY_MS = 10 * 1000,
    LONGEST_REPEAT_DELAY_MS = 60 * 60 * 1000,
};

#define LAPSE_REUSE (100 * G_TIME_SPAN_MILLISECOND)

struct Denials {
    DaemonLink *link;
    GMutex lock;
    GHashTable *by_key;
    GPtrArray *all;
    guint logged;       /* how many of `all` the log has */
    guint repeat_delay; /* It grows, so that a loop cannot fill the log. */
    bool new_due, repeats_due;
    gint64 nobody_until; /* see denials_lapse() */
};

Denials *denials_new(DaemonLink *link) {
    Denials *denials = g_new0(Denials, 1);
    denials->link = link;
    denials->by_key = g_hash_table_new(g_str_hash, g_str_equal);
    denials->all = g_ptr_array_new();
    denials->repeat_delay = FIRST_REPEAT_DELAY_MS;
    return denials;
}

static GVariant *entry_of(const Denial *denial) {
    GVariantBuilder fields = G_VARIANT_BUILDER_INIT(G_VARIANT_TYPE_VARDICT);
    field_text(&fields, "event", "denial");
    field_text(&fields, "kind", kind_name(denial->kind));
    field_bytes(&fields, "target", denial->target);
    field_text(&fields, "verdict", "deny");
    field_text(&fields, "by", denial->by);
    field_text(&fields, "grant", denial->grant);
    field_bytes(&fields, "program", denial->program);
    field_number(&fields, "count", denial->unsent);
    return g_variant_builder_end(&fields);
}

static void send_unsent(Denials *denials, bool with_repeats) {
    g_autoptr(GPtrArray) entries = g_ptr_array_new();
    g_mutex_lock(&denials->lock);
    for (guint i = with_repeats ? 0 : denials->logged; i < denials->all->len; i++) {
        Denial *denial = denials->all->pdata[i];
        if (denial->unsent)
            g_ptr_array_add(entries, entry_of(denial));
        denial->unsent = 0;
    }
    denials->logged = denials->all->len;
    *(with_repeats ? &denials->repeats_due : &denials->new_due) = false;
    g_mutex_unlock(&denials->lock);

    for (guint i = 0; i < entries->len; i += BATCH) {
        GVariant *batch = g_variant_new_array(NULL, (GVariant **)entries->pdata + i, MIN(BATCH, entries->len - i));
        GVariant *arguments = g_variant_new_tuple(&batch, 1);
        if (i + BATCH >= entries->len) {
            daemon_link_send(denials->link, "Record", arguments);
        } else { /* The wait gives other runs their turn. */
            G_GNUC_UNUSED g_autoptr(GVariant) reply = daemon_link_call(denials->link, "Record", arguments);
        }
    }
}

static void send_new(gpointer denials) {
    send_unsent(denials, false);
}

void denials_flush(Denials *denials) {
    send_unsent(denials, true);
}

static void schedule(Denials *denials, bool is_new) {
    if (is_new && !denials->new_due) {
        denials->new_due = true;
        g_timeout_add_once(NEW_DELAY_MS, send_new, denials);
    } else if (!is_new && !denials->repeats_due) {
        denials->repeats_due = true;
        g_timeout_add_once(denials->repeat_delay, (GSourceOnceFunc)denials_flush, denials);
        denials->repeat_delay = MIN(2 * denials->repeat_delay, LONGEST_REPEAT_DELAY_MS);
    }
}

static char *key_of(const Need *need, const char *by) {
    return g_strdup_printf("%d %s %s %s", need->kind, by, (need->rule ? need->rule->grant : NULL) ?: "", need->target);
}

static Denial *denial_new(const Call *call, const char *target) {
    const Need *need = &call->need;
    const Rule *rule = need->rule;
    Denial denial = {.kind = need->kind, .target = g_strdup(target), .program = call_program(call), .by = need->by};
    denial.unit = g_strdup(rule && rule->effect != EFFECT_QUIET ? rule->target : target);
    denial.grant = target == need->target ? g_strdup((rule ? rule->grant : NULL)) : NULL;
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
    SCOPED_LOCK(&denials->lock);
    g_autofree char *key = key_of(need, need->by);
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
    gint64 now = g_get_monotonic_time();
    gint64 *until = g_str_equal(need->by, "nobody") ? &denials->nobody_until : &denial->reusable_until;
    if (*until <= now)
        *until = now + LAPSE_REUSE;
    denial->count++;
    denial->unsent++;
    schedule(denials, is_new);
    return is_new && target == need->target;
}

const char *denials_lapse(Denials *denials, const Need *need) {
    SCOPED_LOCK(&denials->lock);
    gint64 now = g_get_monotonic_time();
    if (denials->nobody_until > now)
        return "nobody";
    g_autofree char *key = key_of(need, "timeout");
    const Denial *denial = g_hash_table_lookup(denials->by_key, key);
    return denial && denial->reusable_until > now ? "timeout" : NULL;
}

const GPtrArray *denials_all(const Denials *denials) {
    return denials->all;
}
