#include "ui/gtk/pages.h"

#include "protocol/wording/words.h"
#include "ui/gtk/times.h"

enum { DETAIL_LENGTH = 60 };

static const char *const titles[] = {
    [PAGE_REQUESTS] = "Requests",
    [PAGE_RUNS] = "Running",
    [PAGE_ACTIVITY] = "Activity",
};

/* What a page shows while it has no rows. */
static const Row empty_pages[] = {
    [PAGE_REQUESTS] = {.icon = "preferences-system-notifications-symbolic",
                       .title = "No Waiting Requests",
                       .subtitle = "When an agent reaches beyond its project, it pauses and asks here"},
    [PAGE_RUNS] = {.icon = "utilities-terminal-symbolic",
                   .title = "No Agents Running",
                   .subtitle = "Start one in a project with “askfirst run -- claude”"},
    [PAGE_ACTIVITY] = {.icon = "document-open-recent-symbolic",
                       .title = "No Activity Yet",
                       .subtitle = "What agents ask for, and what they are told, will appear here"},
    [PAGE_AGENT] = {.icon = "security-high-symbolic",
                    .title = "No Extra Permissions",
                    .subtitle = "This agent can use its project and what its profile allows, and asks for the rest",
                    .button = "Add Permission…",
                    .action = "win.add"},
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

/* The parts of an agent's page, in their order. */
typedef enum { SECTION_FILES, SECTION_NETWORK, SECTION_SOCKETS, SECTION_DEVICES, SECTION_SECRETS } Section;

static const char *const section_headings[] = {
    [SECTION_FILES] = "Files",     [SECTION_NETWORK] = "Network", [SECTION_SOCKETS] = "Sockets",
    [SECTION_DEVICES] = "Devices", [SECTION_SECRETS] = "Secrets",
};

const char *page_title(Page page) {
    return titles[page];
}

const char *page_icon(Page page) {
    return empty_pages[page].icon;
}

/* A row's subtitle is a list of details, with a dot between them. */
static void add_detail(GString *details, const char *label, const char *text) {
    if (details->len > 0)
        g_string_append(details, " · ");
    g_string_append(details, label);
    g_string_append(details, text);
}

/* Adds nothing if `path` is NULL. */
static void add_path_detail(GString *details, const char *label, const char *path) {
    if (!path)
        return;

    g_autofree char *shown = words_brief(path, DETAIL_LENGTH);
    add_detail(details, label, shown);
}

static void add_request(Sheet *sheet, const Request *request) {
    g_autoptr(GString) details = g_string_new("");
    add_path_detail(details, "In ", request->project);
    add_path_detail(details, "", request->program);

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

static void add_requests(Sheet *sheet, const GPtrArray *requests) {
    for (guint i = 0; i < requests->len; i++)
        add_request(sheet, requests->pdata[i]);
}

static char *run_title(const ListedRun *run) {
    if (!run->project)
        return g_strdup(run->agent);

    g_autofree char *project = words_brief(run->project, DETAIL_LENGTH);
    return g_strconcat(run->agent, " in ", project, NULL);
}

static void add_run(Sheet *sheet, const ListedRun *run) {
    g_autofree char *title = run_title(run);
    g_autofree char *started = times_ago(run->started);
    g_autoptr(GString) details = g_string_new("");
    add_detail(details, "Started ", started);
    add_path_detail(details, "", run->command);

    Row row = {
        .icon = page_icon(PAGE_RUNS),
        .title = title,
        .subtitle = details->str,
        .button = "Stop…",
        .action = "win.stop",
        .id = run->id,
    };
    sheet_add(sheet, NULL, &row);
}

static void add_runs(Sheet *sheet, const GPtrArray *runs) {
    for (guint i = 0; i < runs->len; i++)
        add_run(sheet, runs->pdata[i]);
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
    add_path_detail(details, "In ", entry->project);
    if (entry->is_shut)
        add_detail(details, "", "Encrypted; your keyring is locked or lacks the key");

    if (entry->count > 1) {
        g_autofree char *count = g_strdup_printf("%" G_GINT64_FORMAT " times", entry->count);
        add_detail(details, "", count);
    }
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

static void add_log_newest_first(Sheet *sheet, const GPtrArray *log) {
    for (guint left = log->len; left > 0; left--)
        add_entry(sheet, log->pdata[left - 1]);
}

static Section section_of(Kind kind) {
    if (kind_is_file(kind))
        return SECTION_FILES;
    if (kind == KIND_SOCKET)
        return SECTION_SOCKETS;
    if (kind == KIND_DEVICE)
        return SECTION_DEVICES;
    if (kind == KIND_MASK || kind == KIND_SIGN || kind_acts_as_user(kind))
        return SECTION_SECRETS;
    return SECTION_NETWORK;
}

/* By section, then by project, then by target. */
static int compare_grants(gconstpointer a, gconstpointer b) {
    const ListedGrant *first = *(const ListedGrant *const *)a;
    const ListedGrant *second = *(const ListedGrant *const *)b;

    int order = (int)section_of(first->grant.kind) - (int)section_of(second->grant.kind);
    if (order != 0)
        return order;

    order = g_strcmp0(first->grant.project, second->grant.project);
    if (order != 0)
        return order;

    return g_strcmp0(first->grant.target, second->grant.target);
}

static char *grant_title(const Grant *grant) {
    g_autofree char *action = words_action(grant->kind, grant->target);
    if (grant->verdict == VERDICT_DENY)
        return g_strconcat("May not ", action, NULL);

    action[0] = g_ascii_toupper(action[0]);
    return g_steal_pointer(&action);
}

static char *grant_details(const ListedGrant *listed) {
    const Grant *grant = &listed->grant;
    GString *details = g_string_new("");

    if (grant->project)
        add_path_detail(details, "In ", grant->project);
    else if (grant->run)
        add_detail(details, "", "No project");
    else
        add_detail(details, "", "In all projects");

    if (grant->expires) {
        g_autofree char *left = times_span(grant->expires - g_get_real_time());
        add_detail(details, "Ends in ", left);
    } else if (grant->run) {
        add_detail(details, "", "Ends with its run");
    }

    if (listed->used) {
        g_autofree char *used = times_ago(listed->used);
        add_detail(details, "Used ", used);
    } else {
        add_detail(details, "", "Not used yet");
    }

    return g_string_free(details, FALSE);
}

static void add_grant(Sheet *sheet, const ListedGrant *listed) {
    const Grant *grant = &listed->grant;
    g_autofree char *title = grant_title(grant);
    g_autofree char *details = grant_details(listed);
    Row row = {.title = title, .subtitle = details, .action = "win.revoke", .id = grant->id};

    if (grant->verdict == VERDICT_DENY) {
        row.icon = "action-unavailable-symbolic";
        row.tint = "error";
        row.button = "Remove";
    } else {
        row.icon = icon_for(grant->kind, grant->target);
        row.button = "Revoke";
    }

    sheet_add(sheet, section_headings[section_of(grant->kind)], &row);
}

static void add_grants(Sheet *sheet, const char *agent, const GPtrArray *grants) {
    g_autoptr(GPtrArray) own = g_ptr_array_new();
    for (guint i = 0; i < grants->len; i++) {
        ListedGrant *listed = grants->pdata[i];
        if (g_str_equal(listed->grant.agent, agent))
            g_ptr_array_add(own, listed);
    }

    g_ptr_array_sort(own, compare_grants);
    for (guint i = 0; i < own->len; i++)
        add_grant(sheet, own->pdata[i]);
}

static Sheet *failure_sheet(const GError *error) {
    g_autofree char *reason = words_visible(error->message);
    Row row = {.icon = "dialog-error-symbolic", .title = "Cannot Reach askfirstd", .subtitle = reason};
    return sheet_new(&row);
}

Sheet *page_sheet(Page page, const char *agent, const Snapshot *snapshot) {
    if (snapshot->error)
        return failure_sheet(snapshot->error);

    Sheet *sheet = sheet_new(&empty_pages[page]);
    switch (page) {
    case PAGE_REQUESTS:
        add_requests(sheet, snapshot->requests);
        break;
    case PAGE_RUNS:
        add_runs(sheet, snapshot->runs);
        break;
    case PAGE_ACTIVITY:
        add_log_newest_first(sheet, snapshot->log);
        break;
    case PAGE_AGENT:
        add_grants(sheet, agent, snapshot->grants);
        break;
    }
    return sheet;
}
