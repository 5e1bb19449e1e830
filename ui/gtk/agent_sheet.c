#include "ui/gtk/agent_sheet.h"

#include "protocol/wording/words.h"
#include "ui/gtk/details.h"
#include "ui/gtk/times.h"

static const char *const headings[] = {
    [ACCESS_RISKY] = "Risky",
    [ACCESS_GRANTED] = "Your Answers",
    [ACCESS_PROFILE] = "From Its Profile",
    [ACCESS_COMMON] = "The Same for Every Agent",
};

/* A prompt says "create" of a missing file, but a permission lasts beyond that. */
static char *lasting_action(Kind kind, const char *target) {
    if (kind != KIND_WRITE || access(target, F_OK) == 0)
        return words_action(kind, target);

    g_autofree char *shown = words_target(target);
    return g_strconcat("create or change ", shown, NULL);
}

char *agent_sheet_title(Verdict verdict, Kind kind, const char *target) {
    g_autofree char *action = lasting_action(kind, target);
    if (verdict == VERDICT_DENY)
        return g_strconcat("May not ", action, NULL);
    if (verdict == VERDICT_ASK)
        return g_strconcat("Must ask to ", action, NULL);

    action[0] = g_ascii_toupper(action[0]);
    return g_steal_pointer(&action);
}

static char *title_of(const Access *access) {
    if (!access->is_variable)
        return agent_sheet_title(access->written, access->kind, access->target);

    g_autofree char *name = words_visible(access->target);
    return g_strconcat("See the variable ", name, NULL);
}

static void describe_grant(GString *details, const ListedGrant *listed) {
    const Grant *grant = &listed->grant;
    if (grant->project)
        details_add_path(details, "In ", grant->project);
    else if (grant->run)
        details_add(details, "", "No project");
    else
        details_add(details, "", "In all projects");

    if (grant->expires) {
        g_autofree char *left = times_span(grant->expires - g_get_real_time());
        details_add(details, "Ends in ", left);
    } else if (grant->run) {
        details_add(details, "", "Ends with its run");
    }

    if (listed->used) {
        g_autofree char *used = times_ago(listed->used);
        details_add(details, "Used ", used);
    } else {
        details_add(details, "", "Not used yet");
    }

    details_add(details, "Grant ", grant->id);
}

static char *details_of(const Access *access) {
    GString *details = g_string_new("");
    if (access->listed) {
        describe_grant(details, access->listed);
    } else {
        g_autofree char *source = access_short_source(access->source);
        details_add(details, "Source: ", source);
    }

    g_autofree char *remark = access_remark(access);
    if (remark)
        details_add(details, "", remark);
    return g_string_free(details, FALSE);
}

static void choose_icon(const Access *access, Row *row) {
    if (access->warning) {
        row->icon = "dialog-warning-symbolic";
        row->tint = "warning";
    } else if (access->verdict == VERDICT_DENY) {
        row->icon = "action-unavailable-symbolic";
        row->tint = "error";
    } else if (access->verdict == VERDICT_ASK) {
        row->icon = "preferences-system-notifications-symbolic";
    } else if (access->is_variable) {
        row->icon = "dialog-password-symbolic";
    } else {
        row->icon = icon_for(access->kind, access->target);
    }
}

static void add_access(Sheet *sheet, const Access *access) {
    g_autofree char *title = title_of(access);
    g_autofree char *details = details_of(access);
    Row row = {.title = title, .subtitle = details, .remark = access->warning};
    choose_icon(access, &row);

    if (access->listed) {
        row.button = access->written == VERDICT_DENY ? "Remove" : "Revoke";
        row.action = "win.revoke";
        row.id = access->listed->grant.id;
    }
    sheet_add(sheet, headings[access->group], &row);
}

Sheet *agent_sheet(const AccessQuery *query, const GPtrArray *grants) {
    g_autoptr(GError) error = NULL;
    g_autoptr(GPtrArray) list = access_list(query, grants, &error);
    if (!list)
        return sheet_new_failure("Cannot Read the Rules", error);

    Sheet *sheet = sheet_new(&(Row){.icon = "security-high-symbolic", .title = "No Permissions", .subtitle = ""});
    for (guint i = 0; i < list->len; i++)
        add_access(sheet, list->pdata[i]);
    return sheet;
}
