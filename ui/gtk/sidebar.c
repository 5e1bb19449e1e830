#include "ui/gtk/sidebar.h"

#include "policy/config/identity.h"

#define AGENT_KEY "agent"

enum { ICON_SIZE = 24, ROW_HEIGHT = 40 };

/* NULL for a fixed page's row, and for no row. */
static const char *agent_of(GtkListBoxRow *row) {
    if (!row)
        return NULL;
    return g_object_get_data(G_OBJECT(row), AGENT_KEY);
}

static GtkWidget *row_new(GtkWidget *icon, const char *title) {
    GtkWidget *count = g_object_new(GTK_TYPE_LABEL, "visible", FALSE, "valign", GTK_ALIGN_CENTER, NULL);
    gtk_widget_set_size_request(icon, ICON_SIZE, -1);

    GtkWidget *line = gtk_box_new(GTK_ORIENTATION_HORIZONTAL, 10);
    gtk_box_append(GTK_BOX(line), icon);
    gtk_box_append(GTK_BOX(line), label_line(title, ""));
    gtk_box_append(GTK_BOX(line), widget_styled(count, "count numeric"));

    GtkWidget *row = g_object_new(GTK_TYPE_LIST_BOX_ROW, "child", line, "height-request", ROW_HEIGHT, NULL);
    gtk_accessible_update_property(GTK_ACCESSIBLE(row), GTK_ACCESSIBLE_PROPERTY_LABEL, title, -1);
    return row;
}

static GtkWidget *count_label_of(GtkListBox *sidebar, Page page) {
    GtkListBoxRow *row = gtk_list_box_get_row_at_index(sidebar, page);
    return gtk_widget_get_last_child(gtk_list_box_row_get_child(row));
}

static void set_header(GtkListBoxRow *row, GtkListBoxRow *before, gpointer data G_GNUC_UNUSED) {
    bool is_first_agent = agent_of(row) && !agent_of(before);
    if (!is_first_agent) {
        gtk_list_box_row_set_header(row, NULL);
        return;
    }

    GtkWidget *header = label_line("Agents", "caption-heading dim-label");
    g_object_set(header, "margin-start", 18, "margin-top", 18, "margin-bottom", 6, NULL);
    gtk_list_box_row_set_header(row, header);
}

GtkListBox *sidebar_new(void) {
    GtkListBox *sidebar = GTK_LIST_BOX(widget_styled(gtk_list_box_new(), "navigation-sidebar"));
    gtk_list_box_set_selection_mode(sidebar, GTK_SELECTION_BROWSE);
    gtk_list_box_set_header_func(sidebar, set_header, NULL, NULL);

    for (Page page = 0; page < PAGE_AGENT; page++) {
        GtkWidget *icon = gtk_image_new_from_icon_name(page_icon(page));
        gtk_list_box_append(sidebar, row_new(icon, page_title(page)));
    }

    gtk_widget_add_css_class(count_label_of(sidebar, PAGE_REQUESTS), "urgent");

    /* The focus would select the first row before sidebar_update() has chosen one. */
    gtk_widget_set_sensitive(GTK_WIDGET(sidebar), FALSE);
    return sidebar;
}

static void set_count(GtkListBox *sidebar, Page page, guint count) {
    GtkWidget *label = count_label_of(sidebar, page);
    g_autofree char *text = g_strdup_printf("%u", count);
    gtk_label_set_text(GTK_LABEL(label), text);
    gtk_widget_set_visible(label, count > 0);
}

/* Where the agent's row is, or belongs: the agents follow the fixed pages, in the order of their names. */
static int position_of_agent(GtkListBox *sidebar, const char *agent) {
    for (int index = PAGE_AGENT;; index++) {
        GtkListBoxRow *row = gtk_list_box_get_row_at_index(sidebar, index);
        if (!row)
            return index;
        if (g_strcmp0(agent_of(row), agent) >= 0)
            return index;
    }
}

/* Agents stay until the window closes, so that revoking the last permission does not take the page away. */
static GtkListBoxRow *ensure_agent(GtkListBox *sidebar, const char *agent) {
    int position = position_of_agent(sidebar, agent);
    GtkListBoxRow *existing = gtk_list_box_get_row_at_index(sidebar, position);
    if (g_strcmp0(agent_of(existing), agent) == 0)
        return existing;

    GtkWidget *row = row_new(adw_avatar_new(ICON_SIZE, agent, TRUE), agent);
    g_object_set_data_full(G_OBJECT(row), AGENT_KEY, g_strdup(agent), g_free);
    gtk_list_box_insert(sidebar, row, position);
    return GTK_LIST_BOX_ROW(row);
}

static void add_agents(GtkListBox *sidebar, const Snapshot *snapshot) {
    for (guint i = 0; i < snapshot->grants->len; i++) {
        const ListedGrant *listed = snapshot->grants->pdata[i];
        g_autofree char *agent = holder_agent(listed->grant.agent);
        ensure_agent(sidebar, agent);
    }

    for (guint i = 0; i < snapshot->runs->len; i++) {
        const ListedRun *run = snapshot->runs->pdata[i];
        ensure_agent(sidebar, run->agent);
    }

    for (guint i = 0; i < snapshot->log->len; i++) {
        const LogEntry *entry = snapshot->log->pdata[i];
        g_autofree char *agent = entry->agent ? holder_agent(entry->agent) : NULL;
        if (agent)
            ensure_agent(sidebar, agent);
    }
}

static bool has_timed_out_request(const Snapshot *snapshot) {
    for (guint i = 0; i < snapshot->missed->len; i++) {
        const ListedMiss *miss = snapshot->missed->pdata[i];
        if (g_strcmp0(miss->outcome, "timeout") == 0)
            return true;
    }
    return false;
}

/* The window opens on the first agent, unless a request waits or has timed out, or there is no agent. */
static GtkListBoxRow *first_row_to_show(GtkListBox *sidebar, const Snapshot *snapshot) {
    GtkListBoxRow *first_agent = gtk_list_box_get_row_at_index(sidebar, PAGE_AGENT);
    if (first_agent && snapshot->requests->len == 0 && !has_timed_out_request(snapshot))
        return first_agent;
    return gtk_list_box_get_row_at_index(sidebar, PAGE_REQUESTS);
}

void sidebar_update(GtkListBox *sidebar, const Snapshot *snapshot) {
    set_count(sidebar, PAGE_REQUESTS, snapshot->requests->len);
    set_count(sidebar, PAGE_RUNS, snapshot->runs->len);
    add_agents(sidebar, snapshot);
    gtk_widget_set_sensitive(GTK_WIDGET(sidebar), TRUE);

    if (gtk_list_box_get_selected_row(sidebar))
        return;

    GtkListBoxRow *row = first_row_to_show(sidebar, snapshot);
    gtk_list_box_select_row(sidebar, row);
    gtk_widget_grab_focus(GTK_WIDGET(row));
}

void sidebar_select_agent(GtkListBox *sidebar, const char *agent) {
    gtk_list_box_select_row(sidebar, ensure_agent(sidebar, agent));
}

Page sidebar_page(GtkListBox *sidebar, const char **agent) {
    GtkListBoxRow *row = gtk_list_box_get_selected_row(sidebar);
    *agent = agent_of(row);

    if (!row)
        return PAGE_REQUESTS;
    if (*agent)
        return PAGE_AGENT;
    return (Page)gtk_list_box_row_get_index(row);
}
