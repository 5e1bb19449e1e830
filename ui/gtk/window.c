#include "ui/gtk/window.h"

#include "ui/gtk/actions.h"
#include "ui/gtk/agent_page.h"
#include "ui/gtk/resource_page.h"
#include "ui/gtk/row_list.h"
#include "ui/gtk/runs_page.h"
#include "ui/gtk/sidebar.h"

enum { SIDEBAR_WIDTH = 220, CONTENT_WIDTH = 340 };
enum { UNDO_SECONDS = 10 };

static struct {
    GtkWindow *window;
    AdwToastOverlay *toasts;
    AdwLeaflet *leaflet;
    GtkSizeGroup *headers;
    GtkListBox *sidebar;
    AdwWindowTitle *title;
    GtkWidget *pages[PAGE_AGENT + 1];
    AdwBin *failure;
    RowList *activity;
} parts;

static void show_page(void) {
    const Snapshot *snapshot = daemon_snapshot();
    const char *agent;
    Page page = sidebar_page(parts.sidebar, &agent);
    adw_window_title_set_title(parts.title, agent ? agent : page_title(page));

    if (snapshot->error) {
        sheet_show(sheet_new_failure("Cannot Reach askfirstd", snapshot->error), "failure", parts.failure);
        switcher_show(GTK_WIDGET(parts.failure));
        return;
    }

    switcher_show(parts.pages[page]);
    switch (page) {
    case PAGE_REQUESTS:
        sheet_show(page_of_requests(snapshot->requests), "requests", ADW_BIN(parts.pages[page]));
        break;
    case PAGE_RUNS:
        runs_page_show();
        break;
    case PAGE_ACTIVITY:
        row_list_show(parts.activity, page_of_activity(snapshot->log));
        break;
    case PAGE_RESOURCES:
        resource_page_show();
        break;
    case PAGE_AGENT:
        agent_page_show(agent);
        break;
    }
}

void window_search(void) {
    const char *agent;
    Page page = sidebar_page(parts.sidebar, &agent);
    if (page == PAGE_AGENT)
        agent_page_search();
    else if (page == PAGE_RUNS)
        runs_page_search();
    else if (page == PAGE_RESOURCES)
        resource_page_search();
}

static void on_changed(void) {
    sidebar_update(parts.sidebar, daemon_snapshot());
    show_page();
    actions_withdraw_dialog();
}

static void go_to_content(void) {
    adw_leaflet_navigate(parts.leaflet, ADW_NAVIGATION_DIRECTION_FORWARD);
}

static void go_to_sidebar(void) {
    adw_leaflet_navigate(parts.leaflet, ADW_NAVIGATION_DIRECTION_BACK);
}

/* In a narrow window the leaflet folds, and shows one pane at a time. */
static void bind_to_folded(gpointer widget, const char *property) {
    g_object_bind_property(parts.leaflet, "folded", widget, property, G_BINDING_SYNC_CREATE);
}

static GtkWidget *pane_new(GtkWidget *header, GtkWidget *body, int width) {
    GtkWidget *pane = g_object_new(GTK_TYPE_BOX, "orientation", GTK_ORIENTATION_VERTICAL, "width-request", width, NULL);
    gtk_size_group_add_widget(parts.headers, header);
    gtk_widget_set_vexpand(body, TRUE);

    gtk_box_append(GTK_BOX(pane), header);
    gtk_box_append(GTK_BOX(pane), body);
    return pane;
}

static GtkWidget *sidebar_pane_new(void) {
    GtkWidget *header = g_object_new(ADW_TYPE_HEADER_BAR, "title-widget", adw_window_title_new(APP_NAME, NULL), NULL);
    bind_to_folded(header, "show-end-title-buttons");

    parts.sidebar = sidebar_new();
    g_signal_connect(parts.sidebar, "row-activated", go_to_content, NULL);

    GtkWidget *pane = pane_new(header, scroller_new(GTK_WIDGET(parts.sidebar)), SIDEBAR_WIDTH);
    gtk_widget_set_hexpand(pane, FALSE);
    return pane;
}

static GtkWidget *pages_new(void) {
    parts.failure = ADW_BIN(adw_bin_new());
    parts.activity = row_list_new(page_title(PAGE_ACTIVITY), ROW_LIST_ACTIVATES);

    GtkWidget **pages = parts.pages;
    pages[PAGE_REQUESTS] = adw_bin_new();
    pages[PAGE_RUNS] = runs_page_new();
    pages[PAGE_ACTIVITY] = row_list_widget(parts.activity);
    pages[PAGE_RESOURCES] = resource_page_new();
    pages[PAGE_AGENT] = agent_page_new();

    /* Until the daemon has answered, the first of these is shown, and is blank. */
    return switcher_new((GtkWidget *[]){GTK_WIDGET(parts.failure), pages[PAGE_REQUESTS], pages[PAGE_RUNS],
                                        pages[PAGE_ACTIVITY], pages[PAGE_RESOURCES], pages[PAGE_AGENT], NULL});
}

static GtkWidget *content_pane_new(void) {
    parts.title = ADW_WINDOW_TITLE(adw_window_title_new("", NULL));
    AdwHeaderBar *header = g_object_new(ADW_TYPE_HEADER_BAR, "title-widget", parts.title, NULL);
    bind_to_folded(header, "show-start-title-buttons");

    GtkWidget *back = icon_button_new("go-previous-symbolic", "Back");
    bind_to_folded(back, "visible");
    g_signal_connect(back, "clicked", go_to_sidebar, NULL);
    adw_header_bar_pack_start(header, back);

    GtkWidget *add = icon_button_new("list-add-symbolic", "Add Permission");
    gtk_actionable_set_action_name(GTK_ACTIONABLE(add), "win.add");
    adw_header_bar_pack_start(header, add);

    parts.toasts = g_object_new(ADW_TYPE_TOAST_OVERLAY, "child", pages_new(), NULL);
    return pane_new(GTK_WIDGET(header), GTK_WIDGET(parts.toasts), CONTENT_WIDTH);
}

/* Quits without destroying the widgets, so that an update that is under way still finds them. */
static gboolean on_close(GtkWindow *window) {
    g_application_quit(G_APPLICATION(gtk_window_get_application(window)));
    return GDK_EVENT_STOP;
}

static void make_panes(void) {
    parts.leaflet = ADW_LEAFLET(adw_leaflet_new());
    adw_leaflet_set_can_navigate_back(parts.leaflet, TRUE);
    adw_leaflet_set_fold_threshold_policy(parts.leaflet, ADW_FOLD_THRESHOLD_POLICY_MINIMUM);
    parts.headers = gtk_size_group_new(GTK_SIZE_GROUP_VERTICAL);

    adw_leaflet_append(parts.leaflet, sidebar_pane_new());
    AdwLeafletPage *separator = adw_leaflet_append(parts.leaflet, gtk_separator_new(GTK_ORIENTATION_VERTICAL));
    adw_leaflet_page_set_navigatable(separator, FALSE);
    adw_leaflet_append(parts.leaflet, content_pane_new());
}

static void add_shortcuts(GtkApplication *application) {
    static const char *const add_keys[] = {"<Control>n", NULL};
    static const char *const search_keys[] = {"<Control>f", NULL};
    static const char *const close_keys[] = {"<Control>w", "<Control>q", NULL};

    gtk_application_set_accels_for_action(application, "win.add", add_keys);
    gtk_application_set_accels_for_action(application, "win.search", search_keys);
    gtk_application_set_accels_for_action(application, "window.close", close_keys);
}

static void make_window(GtkApplication *application) {
    make_panes();
    parts.window = g_object_new(ADW_TYPE_APPLICATION_WINDOW, "application", application, "title", APP_NAME,
                                "default-width", 900, "default-height", 640, "content", parts.leaflet, NULL);
    g_signal_connect(parts.window, "close-request", G_CALLBACK(on_close), NULL);

    actions_add(parts.window);
    add_shortcuts(application);

    daemon_follow(on_changed);
    g_signal_connect(parts.sidebar, "row-selected", show_page, NULL);
}

void window_present(GtkApplication *application) {
    if (!parts.window)
        make_window(application);
    gtk_window_present(parts.window);
}

void window_toast(const char *text, GVariant *revoked) {
    g_autofree char *markup = g_markup_escape_text(text, -1);
    AdwToast *toast = adw_toast_new(markup);
    adw_toast_set_priority(toast, ADW_TOAST_PRIORITY_HIGH);

    if (revoked) {
        adw_toast_set_button_label(toast, "_Undo");
        adw_toast_set_action_name(toast, "win.restore");
        adw_toast_set_action_target_value(toast, revoked);
        adw_toast_set_timeout(toast, UNDO_SECONDS);
    }

    adw_toast_overlay_add_toast(parts.toasts, toast);
}

const char *window_agent(void) {
    const char *agent;
    sidebar_page(parts.sidebar, &agent);
    return agent;
}

void window_show_agent(const char *agent) {
    sidebar_select_agent(parts.sidebar, agent);
    go_to_content();
}
