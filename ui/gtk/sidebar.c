#include "ui/gtk/sidebar.h"

static const char *agent_of(GtkListBoxRow *row) {
    return row ? g_object_get_data(G_OBJECT(row), "agent") : NULL;
}

static GtkWidget *row_new(GtkWidget *icon, const char *title) {
    GtkWidget *line = g_object_new(GTK_TYPE_BOX, "spacing", 10, NULL);
    GtkWidget *count = g_object_new(GTK_TYPE_LABEL, "visible", FALSE, "valign", GTK_ALIGN_CENTER, NULL);
    gtk_widget_set_size_request(icon, 24, -1);
    gtk_box_append(GTK_BOX(line), icon);
    gtk_box_append(GTK_BOX(line), label_line(title, ""));
    gtk_box_append(GTK_BOX(line), widget_styled(count, "count numeric"));
    GtkWidget *row = g_object_new(GTK_TYPE_LIST_BOX_ROW, "child", line, "height-request", 40, NULL);
    gtk_accessible_update_property(GTK_ACCESSIBLE(row), GTK_ACCESSIBLE_PROPERTY_LABEL, title, -1);
    return row;
}

static GtkWidget *count_of(GtkListBox *sidebar, Page page) {
    return gtk_widget_get_last_child(gtk_list_box_row_get_child(gtk_list_box_get_row_at_index(sidebar, page)));
}

static void set_header(GtkListBoxRow *row, GtkListBoxRow *before, gpointer data G_GNUC_UNUSED) {
    GtkWidget *header = NULL;
    if (agent_of(row) && !agent_of(before)) {
        header = label_line("Agents", "caption-heading dim-label");
        g_object_set(header, "margin-start", 18, "margin-top", 18, "margin-bottom", 6, NULL);
    }
    gtk_list_box_row_set_header(row, header);
}

GtkListBox *sidebar_new(void) {
    GtkListBox *sidebar = GTK_LIST_BOX(widget_styled(gtk_list_box_new(), "navigation-sidebar"));
    gtk_list_box_set_selection_mode(sidebar, GTK_SELECTION_BROWSE);
    gtk_list_box_set_header_func(sidebar, set_header, NULL, NULL);
    for (Page page = 0; page < PAGE_AGENT; page++)
        gtk_list_box_append(sidebar, row_new(gtk_image_new_from_icon_name(page_icon(page)), page_title(page)));
    gtk_widget_add_css_class(count_of(sidebar, PAGE_REQUESTS), "urgent");
    return sidebar;
}

static void set_count(GtkListBox *sidebar, Page page, const GPtrArray *records) {
    g_autofree char *text = g_strdup_printf("%u", records->len);
    g_object_set(count_of(sidebar, page), "label", text, "visible", records->len > 0, NULL);
}

/* Agents stay until the window closes, so that revoking the last permission does not take the page away. */
static GtkListBoxRow *ensure_agent(GtkListBox *sidebar, const char *agent) {
    int index = PAGE_AGENT;
    GtkListBoxRow *next;
    while ((next = gtk_list_box_get_row_at_index(sidebar, index)) && g_strcmp0(agent_of(next), agent) < 0)
        index++;
    if (g_strcmp0(agent_of(next), agent) == 0)
        return next;
    GtkWidget *row = row_new(adw_avatar_new(24, agent, TRUE), agent);
    g_object_set_data_full(G_OBJECT(row), "agent", g_strdup(agent), g_free);
    gtk_list_box_insert(sidebar, row, index);
    return GTK_LIST_BOX_ROW(row);
}

void sidebar_update(GtkListBox *sidebar, const Snapshot *snapshot) {
    set_count(sidebar, PAGE_REQUESTS, snapshot->requests);
    set_count(sidebar, PAGE_RUNS, snapshot->runs);
    const GPtrArray *lists[] = {snapshot->grants, snapshot->runs, snapshot->log};
    for (size_t i = 0; i < G_N_ELEMENTS(lists); i++)
        for (guint j = 0; j < lists[i]->len; j++)
            if (field_get(lists[i]->pdata[j], "agent"))
                ensure_agent(sidebar, field_get(lists[i]->pdata[j], "agent"));

    if (!gtk_list_box_get_selected_row(sidebar)) {
        GtkListBoxRow *row = snapshot->requests->len ? NULL : gtk_list_box_get_row_at_index(sidebar, PAGE_AGENT);
        row = row ?: gtk_list_box_get_row_at_index(sidebar, PAGE_REQUESTS);
        gtk_list_box_select_row(sidebar, row);
        gtk_widget_grab_focus(GTK_WIDGET(row));
    }
}

void sidebar_select_agent(GtkListBox *sidebar, const char *agent) {
    gtk_list_box_select_row(sidebar, ensure_agent(sidebar, agent));
}

Page sidebar_page(GtkListBox *sidebar, const char **agent) {
    GtkListBoxRow *row = gtk_list_box_get_selected_row(sidebar);
    *agent = agent_of(row);
    return *agent ? PAGE_AGENT : row ? (Page)gtk_list_box_row_get_index(row) : PAGE_REQUESTS;
}
