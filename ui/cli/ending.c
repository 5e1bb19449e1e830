#include "ui/cli/ending.h"

#include "protocol/client.h"
#include "protocol/decider.h"
#include "protocol/protocol.h"

/* One grant can end all of a run's requests at once, and a run has no more than this many. */
enum { ANSWERS_TO_SEARCH = 256 };

static const char *const durations[] = {
    [SCOPE_ONCE] = " once",
    [SCOPE_RUN] = " for this run",
    [SCOPE_PROJECT] = " for this project",
    [SCOPE_ALWAYS] = " for every project",
};

static const char *const surfaces[] = {
    [DECIDER_COMMAND] = "by a command",
    [DECIDER_TERMINAL] = "in another terminal",
    [DECIDER_DIALOG] = "in a dialog",
    [DECIDER_NOTIFICATION] = "in a notification",
};

/* The log's entry for the request's end, or NULL. */
static GVariant *find_answer(GDBusConnection *daemon, const Request *request) {
    GVariant *query = g_variant_new_parsed("({'event': <'answer'>, 'run': <%s>, 'latest': <%x>},)", request->run,
                                           (gint64)ANSWERS_TO_SEARCH);
    g_autoptr(GVariant) reply = client_call(daemon, "ListLog", query, NULL);
    if (!reply)
        return NULL;

    g_autoptr(GVariant) entries = g_variant_get_child_value(reply, 0);
    for (gsize i = 0; i < g_variant_n_children(entries); i++) {
        g_autoptr(GVariant) entry = g_variant_get_child_value(entries, i);
        if (g_strcmp0(field_get(entry, "request"), request->id) == 0)
            return g_steal_pointer(&entry);
    }
    return NULL;
}

static char *describe_answer(GVariant *entry, Decider by) {
    bool is_allowed = g_strcmp0(field_get(entry, "verdict"), verdict_name(VERDICT_ALLOW)) == 0;

    /* An answer that left no grant has no scope. */
    Scope scope = SCOPE_ONCE;
    const char *scope_text = field_get(entry, "scope");
    if (scope_text)
        (void)scope_parse(scope_text, &scope, NULL);

    return g_strconcat(is_allowed ? "Allowed" : "Denied", durations[scope], ", ", surfaces[by], NULL);
}

char *ending_describe(GDBusConnection *daemon, const Request *request) {
    g_autoptr(GVariant) entry = find_answer(daemon, request);
    const char *by_text = entry ? field_get(entry, "by") : NULL;

    Decider by;
    if (!by_text || !decider_parse(by_text, &by))
        return g_strdup("Ended, and the log does not say how");

    if (by < G_N_ELEMENTS(surfaces))
        return describe_answer(entry, by);
    if (by == DECIDER_TIMEOUT)
        return g_strdup_printf("Timed out with no answer; to allow it after all: askfirst allow %s", request->id);
    if (by == DECIDER_WITHDRAWN)
        return g_strdup("Withdrawn, since the program no longer waits");
    return g_strdup_printf("Denied (%s)", by_text);
}
