#include "daemon/requests/throttle.h"

#define RESULT_HOLDS G_TIME_SPAN_MINUTE

struct Throttle {
    GHashTable *results; /* of RecentResult, by key_of() */
    guint unanswered;    /* in the current minute */
    gint64 minute_ends;
};

typedef struct {
    AskResult result;
    gint64 until;
} RecentResult;

Throttle *throttle_new(void) {
    Throttle *throttle = g_new0(Throttle, 1);
    throttle->results = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free);
    return throttle;
}

void throttle_free(Throttle *throttle) {
    g_hash_table_unref(throttle->results);
    g_free(throttle);
}

static char *key_of(const Request *request) {
    return g_strconcat(kind_name(request->kind), " ", request->target, NULL);
}

static gboolean is_over(gpointer key G_GNUC_UNUSED, gpointer value, gpointer now) {
    const RecentResult *recent = value;
    return recent->until <= *(const gint64 *)now;
}

static void start_minute(Throttle *throttle, gint64 now) {
    throttle->minute_ends = now + G_TIME_SPAN_MINUTE;
    throttle->unanswered = 0;
    g_hash_table_foreach_remove(throttle->results, is_over, &now);
}

void throttle_note(Throttle *throttle, const Request *request, AskResult result, gint64 now) {
    if (now >= throttle->minute_ends)
        start_minute(throttle, now);
    throttle->unanswered++;

    /* A call that went away may well be made again, and the user has not turned it down. */
    if (result == ASK_WITHDRAWN)
        return;

    RecentResult *recent = g_new(RecentResult, 1);
    *recent = (RecentResult){result, now + RESULT_HOLDS};
    g_hash_table_insert(throttle->results, key_of(request), recent);
}

bool throttle_find(const Throttle *throttle, const Request *request, gint64 now, AskResult *result) {
    g_autofree char *key = key_of(request);
    const RecentResult *recent = g_hash_table_lookup(throttle->results, key);
    if (!recent || recent->until <= now)
        return false;

    *result = recent->result;
    return true;
}

bool throttle_is_exhausted(const Throttle *throttle, gint64 now) {
    return now < throttle->minute_ends && throttle->unanswered >= MAX_UNANSWERED;
}
