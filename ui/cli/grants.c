/* grants: lists the answers that are remembered. */
#include "base/duration.h"
#include "policy/config/identity.h"
#include "protocol/protocol.h"
#include "protocol/wording/words.h"
#include "ui/cli/commands.h"
#include "ui/cli/held_grants.h"
#include "ui/cli/listing.h"
#include "ui/cli/usage.h"

#include <stdio.h>
#include <sys/ioctl.h>

enum { USUAL_WIDTH = 80, COLUMN_GAP = 2, MAX_NAME = 16, MIN_TARGET = 12 };

/* Scripts get these, in a pipe and as JSON. */
static const Column whole_columns[] = {
    {.key = "id", .heading = "ID"},
    {.key = "agent", .heading = "AGENT"},
    {.key = "verdict", .heading = "VERDICT"},
    {.key = "kind", .heading = "KIND"},
    {.key = "target", .heading = "TARGET"},
    {.key = "scope", .heading = "SCOPE"},
    {.key = "project", .heading = "PROJECT", .absent = "all"},
    {.key = "expires", .heading = "EXPIRES", .is_time = true},
    {.key = "created", .heading = "MADE", .is_time = true},
    {.key = "by", .heading = "BY"},
    {.key = "used", .heading = "LAST USED", .absent = "never", .is_time = true},
    {.key = "run"},
    {0},
};

/* A terminal gets these. The target has the room that the others leave. */
static const Column brief_columns[] = {
    {.key = "id", .heading = "ID"},
    {.key = "agent", .heading = "AGENT"},
    {.key = "may", .heading = "MAY"},
    {.key = "target", .heading = "TARGET"},
    {.key = "where", .heading = "IN"},
    {.key = "used", .heading = "USED"},
    {0},
};

static char *brief_place(const Grant *grant) {
    if (grant->run)
        return g_strconcat("run ", grant->run, NULL);
    if (!grant->project)
        return g_strdup("all");

    g_autofree char *name = g_path_get_basename(grant->project);
    return words_brief(name, MAX_NAME);
}

static char *brief_extent(const Grant *grant) {
    g_autofree char *place = brief_place(grant);
    if (grant->expires == 0)
        return g_steal_pointer(&place);

    g_autofree char *left = held_grant_span(grant->expires - g_get_real_time());
    return g_strdup_printf("%s, for %s", place, left);
}

static char *brief_use(GVariant *record) {
    gint64 used = field_get_number(record, "used");
    if (used == 0)
        return g_strdup("never");

    g_autofree char *span = held_grant_span(g_get_real_time() - used);
    return g_strconcat(span, " ago", NULL);
}

/* A `target_room` of 0 leaves the target empty. */
static GVariant *brief_record(const HeldGrant *held, int target_room) {
    const Grant *grant = &held->grant;
    g_autofree char *agent = words_brief(grant->agent, MAX_NAME);
    g_autofree char *may = g_strconcat(grant->verdict == VERDICT_DENY ? "not " : "", kind_name(grant->kind), NULL);
    g_autofree char *target = target_room > 0 ? words_brief(grant->target, target_room - 1) : g_strdup("");
    g_autofree char *where = brief_extent(grant);
    g_autofree char *used = brief_use(held->record);

    GVariantBuilder fields = G_VARIANT_BUILDER_INIT(G_VARIANT_TYPE_VARDICT);
    field_text(&fields, "id", grant->id);
    field_text(&fields, "agent", agent);
    field_text(&fields, "may", may);
    field_text(&fields, "target", target);
    field_text(&fields, "where", where);
    field_text(&fields, "used", used);
    return g_variant_ref_sink(g_variant_builder_end(&fields));
}

static int terminal_width(void) {
    struct winsize size;
    if (ioctl(STDOUT_FILENO, TIOCGWINSZ, &size) < 0 || size.ws_col == 0)
        return USUAL_WIDTH;
    return size.ws_col;
}

static int room_for_targets(const GArray *grants) {
    glong widths[G_N_ELEMENTS(brief_columns)] = {0};
    for (guint i = 0; i < grants->len; i++) {
        g_autoptr(GVariant) record = brief_record(&g_array_index(grants, HeldGrant, i), 0);
        for (size_t column = 0; brief_columns[column].key; column++) {
            glong width = g_utf8_strlen(field_get(record, brief_columns[column].key), -1);
            widths[column] = MAX(widths[column], width);
        }
    }

    glong room = terminal_width();
    for (size_t column = 0; brief_columns[column].key; column++) {
        glong heading = g_utf8_strlen(brief_columns[column].heading, -1);
        if (!g_str_equal(brief_columns[column].key, "target"))
            room -= MAX(widths[column], heading) + COLUMN_GAP;
    }
    return (int)MAX(room, MIN_TARGET);
}

static void print_brief(const GArray *grants) {
    int target_room = room_for_targets(grants);
    g_autoptr(Listing) listing = listing_new(brief_columns, false);
    for (guint i = 0; i < grants->len; i++) {
        g_autoptr(GVariant) record = brief_record(&g_array_index(grants, HeldGrant, i), target_room);
        listing_add(listing, record);
    }
    listing_end(listing);
}

static void print_whole(const GArray *grants, bool json) {
    g_autoptr(Listing) listing = listing_new(whole_columns, json);
    for (guint i = 0; i < grants->len; i++)
        listing_add(listing, g_array_index(grants, HeldGrant, i).record);
    listing_end(listing);
}

int command_grants(int argc, char **argv) {
    g_autofree char *agent = NULL;
    g_autofree char *directory = NULL;
    g_autofree char *unused_text = NULL;
    gboolean wide = FALSE;
    gboolean json = FALSE;
    const GOptionEntry options[] = {
        OPTION_VALUE("agent", &agent, "NAME", "Only this agent's"),
        OPTION_VALUE("project", &directory, "DIR", "Only those that hold in this project"),
        OPTION_VALUE("unused", &unused_text, "DURATION", "Only those that were not used for this long, such as 30d"),
        OPTION_FLAG("wide", &wide, "Print every column in full, as into a pipe"),
        OPTION_JSON(&json),
        {0},
    };
    const Usage usage = {
        .summary = "Lists the grants that hold now.",
        .options = options,
    };

    g_autoptr(GError) error = NULL;
    g_auto(GStrv) operands = usage_parse(&usage, argc, argv, &error);
    if (!operands)
        return report_usage(error);
    if (agent && !agent_name_check(agent, &error))
        return report_usage(error);

    GrantFilter filter = {.agent = agent};
    if (unused_text && !duration_parse(unused_text, &filter.unused_for, &error))
        return report_usage(error);

    g_autofree char *project = directory ? project_parse(directory, &error) : NULL;
    if (directory && !project)
        return report_failure(error);
    filter.project = project;

    g_autoptr(GArray) grants = held_grants_list(&filter, &error);
    if (!grants)
        return report_failure(error);

    if (json || wide || !isatty(STDOUT_FILENO))
        print_whole(grants, json);
    else
        print_brief(grants);
    return EXIT_SUCCESS;
}
