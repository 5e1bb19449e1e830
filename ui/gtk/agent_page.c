#include "ui/gtk/agent_page.h"

#include "policy/config/identity.h"
#include "protocol/wording/words.h"
#include "ui/gtk/agent_sheet.h"
#include "ui/gtk/background.h"
#include "ui/gtk/daemon.h"
#include "ui/gtk/revoking.h"
#include "ui/gtk/row_list.h"
#include "ui/gtk/window.h"

enum { UNUSED_DAYS = 30, PROJECT_LENGTH = 32 };

static struct {
    char *agent;
    GPtrArray *projects; /* those of the drop-down, which has "All Projects" before them */
    GtkDropDown *project_choice;
    GtkWidget *search;
    GtkWidget *revoke_button;
    RowList *list;
} page;

/* NULL for all. */
static const char *chosen_project(void) {
    guint position = gtk_drop_down_get_selected(page.project_choice);
    if (position == 0 || position > page.projects->len)
        return NULL;
    return page.projects->pdata[position - 1];
}

/* Loading */

typedef struct {
    char *agent;
    char *project;
    GPtrArray *grants;
    Sheet *sheet;
} Load;

static gpointer prepare_load(void) {
    Load *load = g_new0(Load, 1);
    load->agent = g_strdup(page.agent);
    load->project = g_strdup(chosen_project());
    load->grants = g_ptr_array_ref(daemon_snapshot()->grants);
    return load;
}

static void make_sheet(gpointer job) {
    Load *load = job;
    AccessQuery query = {.agent = load->agent, .project = load->project, .has_all_projects = !load->project};
    load->sheet = agent_sheet(&query, load->grants);
}

static void finish_load(gpointer job) {
    Load *load = job;
    if (g_str_equal(load->agent, page.agent) && g_strcmp0(load->project, chosen_project()) == 0)
        row_list_show(page.list, load->sheet);
    else
        sheet_free(load->sheet);

    g_ptr_array_unref(load->grants);
    g_free(load->project);
    g_free(load->agent);
    g_free(load);
}

static Loader loader = {.prepare = prepare_load, .work = make_sheet, .finish = finish_load};

static void load_anew(void) {
    row_list_show_loading(page.list);
    loader_start(&loader);
}

/* The view by project */

static GtkStringList *project_names(void) {
    return GTK_STRING_LIST(gtk_drop_down_get_model(page.project_choice));
}

/* A project stays until the page turns to another agent, so that revoking its last grant does not change the view. */
static void offer_project(const char *holder, const char *project) {
    if (!holder || !project)
        return;

    g_autofree char *agent = holder_agent(holder);
    if (!g_str_equal(agent, page.agent) || g_ptr_array_find_with_equal_func(page.projects, project, g_str_equal, NULL))
        return;

    g_autofree char *name = words_brief(project, PROJECT_LENGTH);
    g_ptr_array_add(page.projects, g_strdup(project));
    gtk_string_list_append(project_names(), name);
}

static void offer_projects(const Snapshot *snapshot) {
    for (guint i = 0; i < snapshot->grants->len; i++) {
        const ListedGrant *listed = snapshot->grants->pdata[i];
        offer_project(listed->grant.agent, listed->grant.project);
    }

    for (guint i = 0; i < snapshot->log->len; i++) {
        const LogEntry *entry = snapshot->log->pdata[i];
        offer_project(entry->agent, entry->project);
    }
}

void agent_page_show(const char *agent) {
    if (g_strcmp0(agent, page.agent) == 0) {
        offer_projects(daemon_snapshot());
        loader_start(&loader);
        return;
    }

    g_free(page.agent);
    page.agent = g_strdup(agent);
    gtk_drop_down_set_selected(page.project_choice, 0);
    gtk_string_list_splice(project_names(), 1, page.projects->len, NULL);
    g_ptr_array_set_size(page.projects, 0);
    gtk_editable_set_text(GTK_EDITABLE(page.search), "");

    offer_projects(daemon_snapshot());
    load_anew();
}

void agent_page_search(void) {
    gtk_widget_grab_focus(page.search);
}

/* Revoking */

static GtkWindow *own_window(void) {
    return GTK_WINDOW(gtk_widget_get_root(page.search));
}

static void revoke_selected(void) {
    g_auto(GStrv) ids = row_list_selected_ids(page.list);
    if (ids[0])
        revoking_offer(own_window(), "They end at once, in live runs too.", ids);
}

static gboolean on_delete_key(GtkWidget *widget G_GNUC_UNUSED, GVariant *arguments G_GNUC_UNUSED,
                              gpointer unused G_GNUC_UNUSED) {
    revoke_selected();
    return GDK_EVENT_STOP;
}

/* Removing a denial would give the agent more, so only an allow can be unused. */
static bool is_unused(const ListedGrant *listed) {
    if (listed->grant.verdict != VERDICT_ALLOW)
        return false;
    return listed->used < g_get_real_time() - UNUSED_DAYS * G_TIME_SPAN_DAY;
}

static void remove_unused(void) {
    g_auto(GStrv) shown = row_list_shown_ids(page.list);
    g_autoptr(GStrvBuilder) unused = g_strv_builder_new();
    for (char **id = shown; *id; id++) {
        const ListedGrant *listed = records_find_grant(daemon_snapshot()->grants, *id);
        if (listed && is_unused(listed))
            g_strv_builder_add(unused, *id);
    }

    g_auto(GStrv) ids = g_strv_builder_end(unused);
    g_autofree char *reason =
        g_strdup_printf("%s has not used these in the last %d days. Denials stay.", page.agent, UNUSED_DAYS);
    if (ids[0])
        revoking_offer(own_window(), reason, ids);
    else
        window_toast("No permission in this list is unused", NULL);
}

static void on_selection_changed(void) {
    g_auto(GStrv) ids = row_list_selected_ids(page.list);
    gtk_widget_set_sensitive(page.revoke_button, ids[0] != NULL);
}

/* The widgets */

static GtkWidget *filters_new(void) {
    page.search = row_list_search_new(page.list, "Search permissions");
    page.project_choice = drop_down_new("Project", (const char *[]){"All Projects", NULL});
    g_signal_connect(page.project_choice, "notify::selected", load_anew, NULL);

    GtkWidget *bar = bar_new();
    gtk_box_append(GTK_BOX(bar), page.search);
    gtk_box_append(GTK_BOX(bar), GTK_WIDGET(page.project_choice));
    return bar;
}

static GtkWidget *buttons_new(void) {
    GtkWidget *unused = gtk_button_new_with_mnemonic("Re_move Unused…");
    g_signal_connect(unused, "clicked", remove_unused, NULL);

    page.revoke_button = gtk_button_new_with_mnemonic("Revoke _Selected…");
    g_object_set(page.revoke_button, "sensitive", FALSE, "hexpand", TRUE, "halign", GTK_ALIGN_END, NULL);
    g_signal_connect(page.revoke_button, "clicked", revoke_selected, NULL);

    GtkWidget *bar = bar_new();
    gtk_box_append(GTK_BOX(bar), unused);
    gtk_box_append(GTK_BOX(bar), page.revoke_button);
    return bar;
}

GtkWidget *agent_page_new(void) {
    page.projects = g_ptr_array_new_with_free_func(g_free);
    page.list = row_list_new("Permissions", ROW_LIST_SELECTS);
    g_signal_connect(row_list_selection(page.list), "selection-changed", on_selection_changed, NULL);
    g_signal_connect(row_list_selection(page.list), "items-changed", on_selection_changed, NULL);
    widget_add_key(row_list_widget(page.list), "Delete", gtk_callback_action_new(on_delete_key, NULL, NULL));

    GtkWidget *box = gtk_box_new(GTK_ORIENTATION_VERTICAL, 0);
    gtk_box_append(GTK_BOX(box), filters_new());
    gtk_box_append(GTK_BOX(box), row_list_widget(page.list));
    gtk_box_append(GTK_BOX(box), gtk_separator_new(GTK_ORIENTATION_HORIZONTAL));
    gtk_box_append(GTK_BOX(box), buttons_new());
    return box;
}
