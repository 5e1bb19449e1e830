#include "ui/gtk/pages.h"

#include "protocol/wording/words.h"
#include "ui/gtk/times.h"

enum { DETAIL_LENGTH = 60 };

static const struct {
    const char *title;
    Row empty;
} pages[] = {
    [PAGE_REQUESTS] = {"Requests",
                       {"preferences-system-notifications-symbolic", "No Waiting Requests",
                        .subtitle = "When an agent reaches beyond its project, it pauses and asks here"}},
    [PAGE_RUNS] = {"Running",
                   {"utilities-terminal-symbolic", "No Agents Running",
                    .subtitle = "Start one in a project with “askfirst run -- claude”"}},
    [PAGE_ACTIVITY] = {"Activity",
                       {"document-open-recent-symbolic", "No Activity Yet",
                        .subtitle = "What agents ask for, and what they are told, will appear here"}},
    [PAGE_AGENT] = {NULL,
                    {"security-high-symbolic", "No Extra Permissions",
                     .subtitle = "This agent can use its project and what its profile allows, and asks for the rest",
                     .button = "Add Permission…", .action = "win.add"}},
};

const char *page_title(Page page) {
    return pages[page].title;
}

const char *page_icon(Page page) {
    return pages[page].empty.icon;
}

static bool field_is(GVariant *record, const char *key, const char *value) {
    return g_strcmp0(field_get(record, key), value) == 0;
}

static Kind kind_of(GVariant *record) {
    return words_kind(field_get(record, "kind"));
}

/* Takes `text`. */
static void add_detail(GString *details, const char *label, char *text) {
    g_string_append_printf(details, "%s%s%s", details->len ? " · " : "", label, text);
    g_free(text);
}

static void add_path(GString *details, const char *label, GVariant *record, const char *key) {
    if (field_get(record, key))
        add_detail(details, label, words_brief(field_get(record, key), DETAIL_LENGTH));
}

static void add_request(Sheet *sheet, GVariant *request) {
    g_autoptr(GString) details = g_string_new("");
    add_path(details, "In ", request, "project");
    add_path(details, "", request, "program");
    sheet_add(sheet, NULL,
              &(Row){icon_for(kind_of(request), field_get(request, "target")), field_get(request, "summary"),
                     details->str, field_get(request, "warning") ? "warning" : NULL, "Review…", "win.review",
                     field_get(request, "id")});
}

static void add_run(Sheet *sheet, GVariant *run) {
    g_autoptr(GString) details = g_string_new("");
    add_detail(details, "Started ", times_ago(field_get_number(run, "started")));
    add_path(details, "", run, "command");
    g_autofree char *project = field_get(run, "project") ? words_brief(field_get(run, "project"), DETAIL_LENGTH) : NULL;
    g_autofree char *title = g_strjoin(" in ", field_get(run, "agent"), project, NULL);
    sheet_add(sheet, NULL,
              &(Row){page_icon(PAGE_RUNS), title, details->str, NULL, "Stop…", "win.stop", field_get(run, "id")});
}

typedef struct {
    const char *event, *key, *value; /* it fits an entry of this event, with this value if there is a key */
    const char *words, *icon, *tint;
} Happening;

/* NULL for what is left out. A request shows once it has ended. */
static const Happening *happening_of(GVariant *entry) {
    static const Happening all[] = {
        {"start", NULL, NULL, "started a run", "media-playback-start-symbolic", "dim-label"},
        {"end", NULL, NULL, "ended its run", "media-playback-stop-symbolic", "dim-label"},
        {"answer", "by", "timeout", "got no answer when it asked to", "alarm-symbolic", "warning"},
        {"answer", "by", "withdrawn", "withdrew its request to", "edit-undo-symbolic", "dim-label"},
        {"answer", "verdict", "allow", "was allowed to", "emblem-ok-symbolic", "success"},
        {"answer", NULL, NULL, "was not allowed to", "action-unavailable-symbolic", "error"},
        {"denial", NULL, NULL, "could not", "action-unavailable-symbolic", "dim-label"},
        {"use", NULL, NULL, "used its permission to", "emblem-ok-symbolic", "dim-label"},
        {"grant", "verdict", "allow", "may now", "list-add-symbolic", "success"},
        {"grant", NULL, NULL, "may not", "action-unavailable-symbolic", "error"},
        {"revoke", "verdict", "allow", "lost its permission to", "list-remove-symbolic", NULL},
        {"revoke", NULL, NULL, "may ask again to", "list-remove-symbolic", NULL},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(all); i++)
        if (field_is(entry, "event", all[i].event) && (!all[i].key || field_is(entry, all[i].key, all[i].value)))
            return &all[i];
    return NULL;
}

static void add_entry(Sheet *sheet, GVariant *entry) {
    const Happening *happening = happening_of(entry);
    bool repeats_answer = field_is(entry, "event", "grant") && field_get(entry, "run");
    if (!happening || repeats_answer)
        return;

    const char *target = field_get(entry, "target");
    g_autofree char *action = target ? words_action(kind_of(entry), target) : NULL;
    g_autofree char *title = g_strjoin(" ", field_get(entry, "agent") ?: "An agent", happening->words, action, NULL);
    g_autofree char *day = times_day(field_get_number(entry, "time"));
    g_autoptr(GString) details = g_string_new("");
    add_detail(details, "", times_clock(field_get_number(entry, "time")));
    add_path(details, "In ", entry, "project");
    if (field_get_number(entry, "count") > 1)
        add_detail(details, "", g_strdup_printf("%" G_GINT64_FORMAT " times", field_get_number(entry, "count")));
    sheet_add(sheet, day, &(Row){happening->icon, title, details->str, .tint = happening->tint});
}

static const char *const headings[] = {"Files", "Network", "Sockets", "Devices"};

static int heading_of(GVariant *grant) {
    Kind kind = kind_of(grant);
    return kind_is_file(kind) ? 0 : kind == KIND_SOCKET ? 2 : kind == KIND_DEVICE ? 3 : 1;
}

static int compare_grants(gconstpointer a, gconstpointer b) {
    GVariant *first = *(GVariant *const *)a, *second = *(GVariant *const *)b;
    int order = heading_of(first) - heading_of(second);
    order = order ?: g_strcmp0(field_get(first, "project"), field_get(second, "project"));
    return order ?: g_strcmp0(field_get(first, "target"), field_get(second, "target"));
}

static void add_grant(Sheet *sheet, GVariant *grant) {
    const char *target = field_get(grant, "target");
    bool deny = field_is(grant, "verdict", "deny");
    g_autofree char *action = words_action(kind_of(grant), target);
    g_autofree char *title = g_strconcat(deny ? "may not " : "", action, NULL);
    title[0] = g_ascii_toupper(title[0]);

    g_autoptr(GString) details = g_string_new(field_get(grant, "project") ? ""
                                              : field_get(grant, "run")   ? "No project"
                                                                          : "In all projects");
    add_path(details, "In ", grant, "project");
    if (field_get_number(grant, "expires"))
        add_detail(details, "Ends in ", times_span(field_get_number(grant, "expires") - g_get_real_time()));
    else if (field_get(grant, "run"))
        g_string_append(details, " · Ends with its run");
    if (field_get_number(grant, "used"))
        add_detail(details, "Used ", times_ago(field_get_number(grant, "used")));
    else
        g_string_append(details, " · Not used yet");
    sheet_add(sheet, headings[heading_of(grant)],
              &(Row){deny ? "action-unavailable-symbolic" : icon_for(kind_of(grant), target), title, details->str,
                     deny ? "error" : NULL, deny ? "Remove" : "Revoke", "win.revoke", field_get(grant, "id")});
}

static void add_grants(Sheet *sheet, const char *agent, const GPtrArray *grants) {
    g_autoptr(GPtrArray) own = g_ptr_array_new();
    for (guint i = 0; i < grants->len; i++)
        if (field_is(grants->pdata[i], "agent", agent))
            g_ptr_array_add(own, grants->pdata[i]);
    g_ptr_array_sort(own, compare_grants);
    for (guint i = 0; i < own->len; i++)
        add_grant(sheet, own->pdata[i]);
}

Sheet *page_sheet(Page page, const char *agent, const Snapshot *snapshot) {
    if (snapshot->error) {
        g_autofree char *reason = words_visible(snapshot->error->message);
        return sheet_new(&(Row){"dialog-error-symbolic", "Cannot Reach askfirstd", .subtitle = reason});
    }
    Sheet *sheet = sheet_new(&pages[page].empty);
    for (guint i = 0; page == PAGE_REQUESTS && i < snapshot->requests->len; i++)
        add_request(sheet, snapshot->requests->pdata[i]);
    for (guint i = 0; page == PAGE_RUNS && i < snapshot->runs->len; i++)
        add_run(sheet, snapshot->runs->pdata[i]);
    for (guint i = snapshot->log->len; page == PAGE_ACTIVITY && i-- > 0;)
        add_entry(sheet, snapshot->log->pdata[i]);
    if (page == PAGE_AGENT)
        add_grants(sheet, agent, snapshot->grants);
    return sheet;
}
