#include "ui/gtk/runs_page.h"

#include "protocol/wording/words.h"
#include "ui/gtk/background.h"
#include "ui/gtk/details.h"
#include "ui/gtk/row_list.h"
#include "ui/gtk/run_sheet.h"
#include "ui/gtk/times.h"
#include "ui/overview/run_list.h"

enum { MAX_RUNS = 1000, TICK_SECONDS = 2, PROJECT_LENGTH = 60, COMMAND_LENGTH = 60 };

static struct {
    GtkWidget *list_pane;
    GtkWidget *run_pane;

    GPtrArray *runs; /* of RunSummary, or NULL */
    RowList *list;
    GtkWidget *search;

    char *open_run; /* the ID of the one that is shown alone, or NULL */
    RowList *story;
    GtkWidget *story_search;
    GtkWidget *title;
    GtkWidget *subtitle;
    GtkWidget *diff_button;
    GtkWidget *undo_button;
    GtkWidget *stop_button;
} page;

/* Wording */

static char *title_of(const RunSummary *run) {
    g_autofree char *agent = words_visible(run->agent);
    if (!run->project)
        return g_steal_pointer(&agent);

    g_autofree char *project = words_brief(run->project, PROJECT_LENGTH);
    return g_strconcat(agent, " in ", project, NULL);
}

static char *details_of(const RunSummary *run) {
    g_autofree char *clock = times_clock(run->started);
    GString *details = g_string_new(clock);
    details_add_count(details, run->changes, "change");
    details_add_count(details, run->denials, "denial");

    g_autofree char *command = run->command ? words_quoted(run->command, COMMAND_LENGTH) : NULL;
    if (command)
        details_add(details, "", command);
    else if (run->is_shut)
        details_add(details, "", "Encrypted");

    details_add(details, "Run ", run->id);
    return g_string_free(details, FALSE);
}

static void add_run(Sheet *sheet, const RunSummary *run) {
    g_autofree char *heading = run->is_live ? g_strdup("Running Now") : times_day(run->started);
    g_autofree char *title = title_of(run);
    g_autofree char *details = details_of(run);
    Row row = {
        .icon = run->is_live ? "media-playback-start-symbolic" : "utilities-terminal-symbolic",
        .title = title,
        .subtitle = details,
        .tint = run->is_live ? "success" : NULL,
        .button = "Details",
        .action = "win.open-run",
        .id = run->id,
    };
    sheet_add(sheet, heading, &row);
}

static Sheet *list_sheet(const GPtrArray *runs) {
    Sheet *sheet = sheet_new(&(Row){.icon = "utilities-terminal-symbolic",
                                    .title = "No Runs Yet",
                                    .subtitle = "Start an agent in a project with “askfirst run -- claude”"});

    for (guint i = 0; i < runs->len; i++)
        if (((const RunSummary *)runs->pdata[i])->is_live)
            add_run(sheet, runs->pdata[i]);
    for (guint i = 0; i < runs->len; i++)
        if (!((const RunSummary *)runs->pdata[i])->is_live)
            add_run(sheet, runs->pdata[i]);

    Row more = {
        .icon = "view-more-symbolic", .title = "There may be more", .subtitle = "To list them all: askfirst runs"};
    if (runs->len >= MAX_RUNS)
        sheet_add(sheet, "Earlier", &more);
    return sheet;
}

/* The heading of the run that is open */

static const RunSummary *find_run(const char *id) {
    for (guint i = 0; page.runs && i < page.runs->len; i++) {
        const RunSummary *run = page.runs->pdata[i];
        if (g_strcmp0(run->id, id) == 0)
            return run;
    }
    return NULL;
}

static void offer(GtkWidget *button, const char *action, const char *run, bool is_possible) {
    gtk_actionable_set_action_target(GTK_ACTIONABLE(button), "s", run);
    gtk_actionable_set_action_name(GTK_ACTIONABLE(button), action);
    gtk_widget_set_visible(button, is_possible);
}

static void update_heading(void) {
    const RunSummary *run = find_run(page.open_run);
    if (!run)
        return;

    g_autofree char *title = title_of(run);
    g_autofree char *day = run->is_live ? g_strdup("Running since") : times_day(run->started);
    g_autofree char *details = details_of(run);
    g_autofree char *subtitle = g_strjoin(" ", day, details, NULL);
    gtk_label_set_text(GTK_LABEL(page.title), title);
    gtk_label_set_text(GTK_LABEL(page.subtitle), subtitle);

    bool has_changes = run->is_saved && run->changes != 0;
    offer(page.diff_button, "win.diff", run->id, has_changes);
    offer(page.undo_button, "win.undo", run->id, has_changes && !run->is_live);
    offer(page.stop_button, "win.stop", run->id, run->is_live);
}

/* Loading. A loader has one load at a time, so the threads of its loads can share what is static here. */

typedef struct {
    GPtrArray *runs;
    Sheet *sheet;
} ListLoad;

static gpointer prepare_list(void) {
    return g_new0(ListLoad, 1);
}

static void load_list(gpointer job) {
    static RunLister *lister;
    if (!lister)
        lister = run_lister_new(unsealer_new(NULL, NULL));

    ListLoad *load = job;
    g_autoptr(GError) error = NULL;
    g_autoptr(GDBusConnection) daemon = client_connect(&error);
    if (daemon)
        load->runs = run_lister_list(lister, daemon, &(RunQuery){.most = MAX_RUNS}, &error);
    load->sheet = load->runs ? list_sheet(load->runs) : sheet_new_failure("Cannot List the Runs", error);
}

static void finish_list(gpointer job) {
    g_autofree ListLoad *load = job;
    g_clear_pointer(&page.runs, g_ptr_array_unref);
    page.runs = load->runs;

    row_list_show(page.list, load->sheet);
    update_heading();
}

static Loader list_loader = {.prepare = prepare_list, .work = load_list, .finish = finish_list};

typedef struct {
    char *run;
    Sheet *sheet;
} StoryLoad;

static gpointer prepare_story(void) {
    if (!page.open_run)
        return NULL;

    StoryLoad *load = g_new0(StoryLoad, 1);
    load->run = g_strdup(page.open_run);
    return load;
}

static void load_story(gpointer job) {
    static Unsealer *unsealer;
    if (!unsealer)
        unsealer = unsealer_new(NULL, NULL);

    StoryLoad *load = job;
    load->sheet = run_sheet(load->run, unsealer);
}

static void finish_story(gpointer job) {
    g_autofree StoryLoad *load = job;
    if (g_strcmp0(load->run, page.open_run) == 0)
        row_list_show(page.story, load->sheet);
    else
        sheet_free(load->sheet);

    g_free(load->run);
}

static Loader story_loader = {.prepare = prepare_story, .work = load_story, .finish = finish_story};

void runs_page_show(void) {
    loader_start_soon(&story_loader);
    if (page.runs)
        loader_start_soon(&list_loader);
    else
        loader_start(&list_loader);
}

/* The daemon says nothing when a run only changes files, so a live run is looked at again and again. */
static gboolean on_tick(gpointer unused G_GNUC_UNUSED) {
    const RunSummary *run = find_run(page.open_run);
    if (run && run->is_live && gtk_widget_get_mapped(page.run_pane))
        runs_page_show();
    return G_SOURCE_CONTINUE;
}

/* Turning between the list and one run */

void runs_page_open(const char *run) {
    g_free(page.open_run);
    page.open_run = g_strdup(run);
    update_heading();

    gtk_editable_set_text(GTK_EDITABLE(page.story_search), "");
    row_list_show_loading(page.story);
    switcher_show(page.run_pane);

    /* The keys of the run's page must work while it loads, and where it has no rows. */
    gtk_widget_child_focus(page.run_pane, GTK_DIR_TAB_FORWARD);
    row_list_focus(page.story);
    loader_start(&story_loader);
}

static void go_back(void) {
    g_clear_pointer(&page.open_run, g_free);
    switcher_show(page.list_pane);
    row_list_focus(page.list);
}

static gboolean on_back_key(GtkWidget *widget G_GNUC_UNUSED, GVariant *arguments G_GNUC_UNUSED,
                            gpointer unused G_GNUC_UNUSED) {
    go_back();
    return GDK_EVENT_STOP;
}

void runs_page_search(void) {
    gtk_widget_grab_focus(page.open_run ? page.story_search : page.search);
}

/* The widgets */

static GtkWidget *list_pane_new(void) {
    page.list = row_list_new("Runs", ROW_LIST_ACTIVATES);
    page.search = row_list_search_new(page.list, "Search runs");

    GtkWidget *bar = bar_new();
    gtk_box_append(GTK_BOX(bar), page.search);

    GtkWidget *pane = gtk_box_new(GTK_ORIENTATION_VERTICAL, 0);
    gtk_box_append(GTK_BOX(pane), bar);
    gtk_box_append(GTK_BOX(pane), row_list_widget(page.list));
    return pane;
}

static GtkWidget *heading_new(void) {
    GtkWidget *back = icon_button_new("go-previous-symbolic", "All Runs");
    gtk_widget_set_valign(back, GTK_ALIGN_CENTER);
    g_signal_connect(back, "clicked", go_back, NULL);

    page.title = label_line("", "title-4");
    page.subtitle = label_wrapped("", "dim-label caption");
    GtkWidget *lines = gtk_box_new(GTK_ORIENTATION_VERTICAL, 2);
    gtk_box_append(GTK_BOX(lines), page.title);
    gtk_box_append(GTK_BOX(lines), page.subtitle);

    GtkWidget *bar = bar_new();
    gtk_box_append(GTK_BOX(bar), back);
    gtk_box_append(GTK_BOX(bar), lines);
    return bar;
}

static GtkWidget *tools_new(void) {
    page.story_search = row_list_search_new(page.story, "Search this run");
    page.diff_button = gtk_button_new_with_mnemonic("Show _Diff");
    page.undo_button = gtk_button_new_with_mnemonic("Undo _Run…");
    page.stop_button = gtk_button_new_with_mnemonic("_Stop…");

    GtkWidget *bar = bar_new();
    gtk_box_append(GTK_BOX(bar), page.story_search);
    gtk_box_append(GTK_BOX(bar), page.diff_button);
    gtk_box_append(GTK_BOX(bar), page.undo_button);
    gtk_box_append(GTK_BOX(bar), page.stop_button);
    return bar;
}

static GtkWidget *run_pane_new(void) {
    page.story = row_list_new("What the run did", ROW_LIST_ACTIVATES);

    GtkWidget *pane = gtk_box_new(GTK_ORIENTATION_VERTICAL, 0);
    gtk_box_append(GTK_BOX(pane), heading_new());
    gtk_box_append(GTK_BOX(pane), tools_new());
    gtk_box_append(GTK_BOX(pane), row_list_widget(page.story));
    widget_add_key(pane, "Escape", gtk_callback_action_new(on_back_key, NULL, NULL));
    return pane;
}

GtkWidget *runs_page_new(void) {
    g_timeout_add_seconds(TICK_SECONDS, on_tick, NULL);

    page.list_pane = list_pane_new();
    page.run_pane = run_pane_new();
    return switcher_new((GtkWidget *[]){page.list_pane, page.run_pane, NULL});
}
