#include "ui/cli/held_grants.h"

#include "policy/config/identity.h"
#include "protocol/protocol.h"
#include "protocol/wording/words.h"
#include "ui/cli/manager.h"

static void held_grant_clear(gpointer data) {
    HeldGrant *held = data;
    g_variant_unref(held->record);
}

/* A grant that was never used has been idle since it was made. */
static GTimeSpan idle_time(GVariant *record) {
    gint64 since = field_get_number(record, "used");
    if (since == 0)
        since = field_get_number(record, "created");
    return g_get_real_time() - since;
}

static bool holds_in(const Grant *grant, const char *project, const char *repository) {
    if (!project || !grant->project)
        return true;
    return g_str_equal(grant->project, project) || g_str_equal(grant->project, repository);
}

GArray *held_grants_list(const GrantFilter *filter, GError **error) {
    GVariant *arguments = g_variant_new("(s)", filter->agent ? filter->agent : "");
    g_autoptr(GVariant) records = manager_list("ListGrants", arguments, error);
    if (!records)
        return NULL;

    g_autofree char *repository = project_repository(filter->project);
    g_autoptr(GArray) list = g_array_new(FALSE, FALSE, sizeof(HeldGrant));
    g_array_set_clear_func(list, held_grant_clear);

    for (gsize i = 0; i < g_variant_n_children(records); i++) {
        g_autoptr(GVariant) record = g_variant_get_child_value(records, i);
        HeldGrant held;
        if (!grant_from_variant(record, &held.grant, error))
            return NULL;
        if (!holds_in(&held.grant, filter->project, repository))
            continue;
        if (filter->unused_for > 0 && idle_time(record) < filter->unused_for)
            continue;

        held.record = g_steal_pointer(&record);
        g_array_append_val(list, held);
    }
    return g_steal_pointer(&list);
}

static char *describe_place(const Grant *grant) {
    if (grant->run)
        return g_strconcat("run ", grant->run, NULL);
    if (grant->project)
        return words_whole(grant->project);
    return g_strdup("every project");
}

char *held_grant_describe(const Grant *grant, const char *may, const char *may_not) {
    g_autofree char *action = words_action(grant->kind, grant->target);
    g_autofree char *place = describe_place(grant);
    const char *verb = grant->verdict == VERDICT_ALLOW ? may : may_not;
    return g_strdup_printf("%s %s %s, in %s", grant->agent, verb, action, place);
}

char *held_grant_span(GTimeSpan span) {
    if (span >= 2 * G_TIME_SPAN_DAY)
        return g_strdup_printf("%" G_GINT64_FORMAT "d", span / G_TIME_SPAN_DAY);
    if (span >= 2 * G_TIME_SPAN_HOUR)
        return g_strdup_printf("%" G_GINT64_FORMAT "h", span / G_TIME_SPAN_HOUR);
    if (span >= G_TIME_SPAN_MINUTE)
        return g_strdup_printf("%" G_GINT64_FORMAT "m", span / G_TIME_SPAN_MINUTE);
    return g_strdup_printf("%" G_GINT64_FORMAT "s", MAX(span, 0) / G_TIME_SPAN_SECOND);
}

void held_grants_warn_of_runs(char **runs) {
    for (char **run = runs; *run; run++)
        words_say("run %s keeps this access, which the kernel gave it at launch; end it with: askfirst stop %s", *run,
                  *run);
}
