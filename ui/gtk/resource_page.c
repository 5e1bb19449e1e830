#include "ui/gtk/resource_page.h"

#include "base/places.h"
#include "policy/config/identity.h"
#include "policy/config/target.h"
#include "protocol/wording/words.h"
#include "ui/gtk/background.h"
#include "ui/gtk/daemon.h"
#include "ui/gtk/details.h"
#include "ui/gtk/row_list.h"
#include "ui/overview/access.h"
#include "ui/overview/reach.h"

enum { USE_READ, USE_CHANGE };
static const char *const use_names[] = {[USE_READ] = "Read or Reach", [USE_CHANGE] = "Change", NULL};

static const struct {
    const char *heading;
    const char *words; /* between the agent and the action */
    const char *icon;
    const char *tint;
} verdicts[] = {
    [VERDICT_ALLOW] = {"Without Asking", "can", "emblem-ok-symbolic", "success"},
    [VERDICT_ASK] = {"Only If You Agree", "must ask to", "preferences-system-notifications-symbolic", NULL},
    [VERDICT_DENY] = {"Not at All", "cannot", "action-unavailable-symbolic", "error"},
};

static const Row invitation = {
    .icon = "system-search-symbolic",
    .title = "Who Has Access?",
    .subtitle = "Type a file, a folder or a host, such as ~/.ssh or github.com",
};

static struct {
    GtkWidget *entry;
    GtkDropDown *use;
    RowList *list;
} page;

typedef struct {
    char *typed;
    bool is_about_changing;
    GPtrArray *grants;
    Sheet *sheet;
} Load;

/* The answer, on the other thread */

static char *details_of(const Reach *reach) {
    GString *details = g_string_new("");
    details_add_path(details, "In ", reach->project);
    if (reach->run)
        details_add(details, "Only its run ", reach->run);
    if (reach->is_private)
        details_add(details, "", "Not for its commands");

    g_autofree char *source = reach->source ? access_short_source(reach->source) : NULL;
    g_autofree char *reason = words_visible(reach->reason);
    if (source)
        details_add(details, "Source: ", source);
    else if (reach->verdict == VERDICT_ASK)
        details_add(details, "", "No rule or grant covers it");
    else
        details_add(details, "", reason);
    return g_string_free(details, FALSE);
}

static void add_reach(Sheet *sheet, const Reach *reach, bool is_alone) {
    const char *anyone = is_alone || reach->project ? "Any agent" : "Any other agent";
    g_autofree char *action = words_action(reach->is_masked ? KIND_MASK : reach->kind, reach->target);
    g_autofree char *title =
        g_strjoin(" ", reach->holder ? reach->holder : anyone, verdicts[reach->verdict].words, action, NULL);
    g_autofree char *details = details_of(reach);
    g_autofree char *agent = reach->holder ? holder_agent(reach->holder) : NULL;

    Row row = {
        .icon = verdicts[reach->verdict].icon,
        .title = title,
        .subtitle = details,
        .tint = verdicts[reach->verdict].tint,
        .button = agent ? "Show Agent" : NULL,
        .action = "win.show-agent",
        .id = agent,
    };
    sheet_add(sheet, verdicts[reach->verdict].heading, &row);
}

static GPtrArray *find_answers(const Load *load, GError **error) {
    Kind kind = reach_names_path(load->typed, places_home()) ? KIND_READ : KIND_NET;
    if (load->is_about_changing)
        kind = KIND_WRITE;

    g_autofree char *target = target_parse(kind, load->typed, places_home(), NULL, error);
    if (!target)
        return NULL;
    return reach_list(&(ReachQuery){.kind = kind, .target = target}, load->grants, error);
}

static void make_sheet(gpointer job) {
    Load *load = job;
    if (load->typed[0] == '\0') {
        load->sheet = sheet_new(&invitation);
        return;
    }

    g_autoptr(GError) error = NULL;
    g_autoptr(GPtrArray) answers = find_answers(load, &error);
    if (!answers) {
        load->sheet = sheet_new_failure("Cannot Tell", error);
        return;
    }

    load->sheet = sheet_new(&invitation);
    for (guint i = 0; i < answers->len; i++)
        add_reach(load->sheet, answers->pdata[i], answers->len == 1);
}

/* The page */

static gpointer prepare_load(void) {
    Load *load = g_new0(Load, 1);
    load->typed = g_strstrip(g_strdup(gtk_editable_get_text(GTK_EDITABLE(page.entry))));
    load->is_about_changing = gtk_drop_down_get_selected(page.use) == USE_CHANGE;
    load->grants = g_ptr_array_ref(daemon_snapshot()->grants);
    return load;
}

/* Each row names its target, so an answer to an earlier question cannot mislead while the next one loads. */
static void finish_load(gpointer job) {
    Load *load = job;
    row_list_show(page.list, load->sheet);

    g_ptr_array_unref(load->grants);
    g_free(load->typed);
    g_free(load);
}

static Loader loader = {.prepare = prepare_load, .work = make_sheet, .finish = finish_load};

static void ask(void) {
    loader_start(&loader);
}

void resource_page_show(void) {
    loader_start_soon(&loader);
}

void resource_page_search(void) {
    gtk_widget_grab_focus(page.entry);
}

GtkWidget *resource_page_new(void) {
    page.list = row_list_new("Who has access", ROW_LIST_ACTIVATES);
    row_list_show(page.list, sheet_new(&invitation));

    page.entry = search_entry_new("File, folder or host");
    page.use = drop_down_new("Kind of access", use_names);
    g_signal_connect(page.entry, "search-changed", ask, NULL);
    g_signal_connect(page.use, "notify::selected", ask, NULL);

    GtkWidget *bar = bar_new();
    gtk_box_append(GTK_BOX(bar), page.entry);
    gtk_box_append(GTK_BOX(bar), GTK_WIDGET(page.use));

    GtkWidget *box = gtk_box_new(GTK_ORIENTATION_VERTICAL, 0);
    gtk_box_append(GTK_BOX(box), bar);
    gtk_box_append(GTK_BOX(box), row_list_widget(page.list));
    return box;
}
