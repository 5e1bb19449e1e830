#include "ui/gtk/pages.h"

#include "protocol/wording/words.h"
#include "ui/gtk/details.h"
#include "ui/gtk/missed.h"
#include "ui/gtk/times.h"

static const struct {
    const char *title;
    const char *icon;
} fixed_pages[] = {
    [PAGE_REQUESTS] = {"Requests", "preferences-system-notifications-symbolic"},
    [PAGE_RUNS] = {"Runs", "utilities-terminal-symbolic"},
    [PAGE_ACTIVITY] = {"Activity", "document-open-recent-symbolic"},
    [PAGE_RESOURCES] = {"Who Has Access", "system-search-symbolic"},
};

static const struct {
    const char *words; /* between the agent and the action */
    const char *icon;
    const char *tint;
} activities[] = {
    [ACTIVITY_RUN_STARTED] = {"started a run", "media-playback-start-symbolic", "dim-label"},
    [ACTIVITY_RUN_ENDED] = {"ended its run", "media-playback-stop-symbolic", "dim-label"},
    [ACTIVITY_REQUEST_TIMED_OUT] = {"got no answer when it asked to", "alarm-symbolic", "warning"},
    [ACTIVITY_REQUEST_WITHDRAWN] = {"withdrew its request to", "edit-undo-symbolic", "dim-label"},
    [ACTIVITY_REQUEST_ALLOWED] = {"was allowed to", "emblem-ok-symbolic", "success"},
    [ACTIVITY_REQUEST_DENIED] = {"was not allowed to", "action-unavailable-symbolic", "error"},
    [ACTIVITY_CALL_DENIED] = {"could not", "action-unavailable-symbolic", "dim-label"},
    [ACTIVITY_GRANT_USED] = {"used its permission to", "emblem-ok-symbolic", "dim-label"},
    [ACTIVITY_ALLOW_ADDED] = {"may now", "list-add-symbolic", "success"},
    [ACTIVITY_DENY_ADDED] = {"may not", "action-unavailable-symbolic", "error"},
    [ACTIVITY_ALLOW_REVOKED] = {"lost its permission to", "list-remove-symbolic", NULL},
    [ACTIVITY_DENY_REVOKED] = {"may ask again to", "list-remove-symbolic", NULL},
};

const char *page_title(Page page) {
    return fixed_pages[page].title;
}

const char *page_icon(Page page) {
    return fixed_pages[page].icon;
}

static void add_request(Sheet *sheet, const Request *request) {
    g_autoptr(GString) details = g_string_new("");
    details_add_path(details, "In ", request->project);
    details_add_path(details, "", request->program);

    Row row = {
        .icon = icon_for(request->kind, request->target),
        .title = request->summary,
        .subtitle = details->str,
        .tint = request->warning ? "warning" : NULL,
        .button = "Review…",
        .action = "win.review",
        .id = request->id,
    };
    sheet_add(sheet, NULL, &row);
}

Sheet *page_of_requests(const GPtrArray *requests) {
    Sheet *sheet = sheet_new(&(Row){.icon = page_icon(PAGE_REQUESTS),
                                    .title = "No Waiting Requests",
                                    .subtitle = "When an agent reaches beyond its project, it pauses and asks here"});
    for (guint i = 0; i < requests->len; i++)
        add_request(sheet, requests->pdata[i]);

    missed_add_rows(sheet);
    return sheet;
}

static char *entry_title(const LogEntry *entry) {
    const char *agent = entry->agent ? entry->agent : "An agent";
    const char *words = activities[entry->activity].words;
    bool is_about_run = entry->activity == ACTIVITY_RUN_STARTED || entry->activity == ACTIVITY_RUN_ENDED;
    if (entry->is_shut && !is_about_run)
        return g_strjoin(" ", agent, words, "…", NULL);
    if (!entry->target)
        return g_strjoin(" ", agent, words, NULL);

    g_autofree char *action = words_action(entry->kind, entry->target);
    return g_strjoin(" ", agent, words, action, NULL);
}

static char *entry_details(const LogEntry *entry) {
    g_autofree char *clock = times_clock(entry->time);
    GString *details = g_string_new(clock);
    details_add_path(details, "In ", entry->project);
    if (entry->is_shut)
        details_add(details, "", "Encrypted; your keyring is locked or lacks the key");

    if (entry->count > 1)
        details_add_count(details, entry->count, "time");
    return g_string_free(details, FALSE);
}

static void add_entry(Sheet *sheet, const LogEntry *entry) {
    if (entry->activity == ACTIVITY_NOT_SHOWN)
        return;

    g_autofree char *day = times_day(entry->time);
    g_autofree char *title = entry_title(entry);
    g_autofree char *details = entry_details(entry);
    Row row = {
        .icon = activities[entry->activity].icon,
        .title = title,
        .subtitle = details,
        .tint = activities[entry->activity].tint,
    };
    sheet_add(sheet, day, &row);
}

Sheet *page_of_activity(const GPtrArray *log) {
    Sheet *sheet = sheet_new(&(Row){.icon = page_icon(PAGE_ACTIVITY),
                                    .title = "No Activity Yet",
                                    .subtitle = "What agents ask for, and what they are told, will appear here"});
    for (guint left = log->len; left > 0; left--)
        add_entry(sheet, log->pdata[left - 1]);
    return sheet;
}
