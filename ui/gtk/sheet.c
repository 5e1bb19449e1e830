#include "ui/gtk/sheet.h"

#include "protocol/wording/words.h"

/* An entry is a heading, and then the members of a Row. As a GVariant, a whole sheet is copied and compared at once. */
#define ENTRY "(msmsmsmsmsmsmsmsms)"
#define BORROWED_ENTRY "(m&sm&sm&sm&sm&sm&sm&sm&sm&s)"

#define CONTENT_KEY "content"

enum { MAX_WIDTH = 640 };

struct Sheet {
    GVariantBuilder rows;
    GVariant *empty;
};

GVariant *sheet_entry_new(const char *heading, const Row *row) {
    return g_variant_new(ENTRY, heading, row->icon, row->title, row->subtitle, row->remark, row->tint, row->button,
                         row->action, row->id);
}

const char *sheet_entry_get(GVariant *entry, Row *row) {
    const char *heading;
    g_variant_get(entry, BORROWED_ENTRY, &heading, &row->icon, &row->title, &row->subtitle, &row->remark, &row->tint,
                  &row->button, &row->action, &row->id);
    return heading;
}

Sheet *sheet_new(const Row *empty) {
    Sheet *sheet = g_new0(Sheet, 1);
    g_variant_builder_init(&sheet->rows, G_VARIANT_TYPE("a" ENTRY));
    sheet->empty = g_variant_ref_sink(sheet_entry_new(NULL, empty));
    return sheet;
}

Sheet *sheet_new_failure(const char *title, const GError *error) {
    g_autofree char *reason = words_visible(error->message);
    return sheet_new(&(Row){.icon = "dialog-error-symbolic", .title = title, .subtitle = reason});
}

void sheet_free(Sheet *sheet) {
    g_variant_builder_clear(&sheet->rows);
    g_variant_unref(sheet->empty);
    g_free(sheet);
}

GVariant *sheet_end(Sheet *sheet, GVariant **empty) {
    GVariant *entries = g_variant_ref_sink(g_variant_builder_end(&sheet->rows));
    *empty = sheet->empty;
    g_free(sheet);
    return entries;
}

void sheet_add(Sheet *sheet, const char *heading, const Row *row) {
    g_variant_builder_add_value(&sheet->rows, sheet_entry_new(heading, row));
}

/* The button is named after its row's ID, so that the focus can find it again among new widgets. */
static GtkWidget *button_new(const Row *row) {
    GtkWidget *button = g_object_new(GTK_TYPE_BUTTON, "label", row->button, "name", row->id, "valign", GTK_ALIGN_CENTER,
                                     "halign", GTK_ALIGN_CENTER, NULL);
    gtk_accessible_update_property(GTK_ACCESSIBLE(button), GTK_ACCESSIBLE_PROPERTY_DESCRIPTION, row->title, -1);

    if (row->id)
        gtk_actionable_set_action_target(GTK_ACTIONABLE(button), "s", row->id);
    gtk_actionable_set_action_name(GTK_ACTIONABLE(button), row->action);
    return button;
}

GtkWidget *sheet_empty_page_new(const Row *row) {
    g_autofree char *description = g_markup_escape_text(row->subtitle, -1);
    AdwStatusPage *page = g_object_new(ADW_TYPE_STATUS_PAGE, "icon-name", row->icon, "title", row->title, "description",
                                       description, NULL);
    return GTK_WIDGET(page);
}

/* This is no AdwActionRow, since that would put hyphens into a long path. */
GtkWidget *sheet_line_new(const Row *row) {
    GtkWidget *icon = gtk_image_new_from_icon_name(row->icon);
    if (row->tint)
        gtk_widget_add_css_class(icon, row->tint);

    GtkWidget *text = gtk_box_new(GTK_ORIENTATION_VERTICAL, 2);
    gtk_widget_set_valign(text, GTK_ALIGN_CENTER);
    gtk_box_append(GTK_BOX(text), label_wrapped(row->title, ""));
    if (row->subtitle)
        gtk_box_append(GTK_BOX(text), label_wrapped(row->subtitle, "dim-label caption"));
    if (row->remark)
        gtk_box_append(GTK_BOX(text), label_wrapped(row->remark, "warning caption"));

    GtkWidget *line = widget_styled(gtk_box_new(GTK_ORIENTATION_HORIZONTAL, 12), "padded");
    gtk_box_append(GTK_BOX(line), icon);
    gtk_box_append(GTK_BOX(line), text);
    if (row->button)
        gtk_box_append(GTK_BOX(line), button_new(row));
    return line;
}

static GtkWidget *row_new(const Row *row) {
    GtkWidget *line = sheet_line_new(row);
    return g_object_new(GTK_TYPE_LIST_BOX_ROW, "child", line, "activatable", FALSE, "focusable", !row->button, NULL);
}

/* Returns the list for the section's rows. */
static GtkWidget *add_section(GtkWidget *sections, const char *heading) {
    GtkWidget *section = gtk_box_new(GTK_ORIENTATION_VERTICAL, 10);
    gtk_box_append(GTK_BOX(sections), section);
    if (heading)
        gtk_box_append(GTK_BOX(section), label_line(heading, "heading"));

    GtkWidget *list = boxed_list_new();
    gtk_box_append(GTK_BOX(section), list);
    return list;
}

/* `focused_id` is that of the row whose button had the focus, or NULL. */
static void fill(AdwClamp *clamp, GVariant *entries, const char *focused_id) {
    GtkWidget *sections = widget_styled(gtk_box_new(GTK_ORIENTATION_VERTICAL, 24), "sheet");
    adw_clamp_set_child(clamp, sections);

    GtkWidget *list = NULL;
    const char *last_heading = NULL;
    for (gsize i = 0; i < g_variant_n_children(entries); i++) {
        g_autoptr(GVariant) entry = g_variant_get_child_value(entries, i);
        Row row;
        const char *heading = sheet_entry_get(entry, &row);

        if (!list || g_strcmp0(heading, last_heading) != 0)
            list = add_section(sections, heading);
        last_heading = heading;

        GtkWidget *widget = row_new(&row);
        gtk_list_box_append(GTK_LIST_BOX(list), widget);
        if (focused_id && g_strcmp0(row.id, focused_id) == 0)
            gtk_widget_child_focus(widget, GTK_DIR_TAB_FORWARD);
    }
}

/* The scroller of the same page is kept, and with it the position. */
static GtkWidget *ensure_scroller(AdwBin *view, const char *name) {
    GtkWidget *current = adw_bin_get_child(view);
    if (GTK_IS_SCROLLED_WINDOW(current) && g_str_equal(gtk_widget_get_name(current), name))
        return current;

    GtkWidget *scroller = scroller_new(g_object_new(ADW_TYPE_CLAMP, "maximum-size", MAX_WIDTH, NULL));
    gtk_widget_set_name(scroller, name);
    adw_bin_set_child(view, scroller);
    return scroller;
}

/*
 * Takes the focus off a row that is about to be replaced, since GTK would move it to some other row's button. Returns
 * the name of the widget that had it, or NULL.
 */
static char *take_focus(GtkWidget *scroller) {
    GtkRoot *window = gtk_widget_get_root(scroller);
    GtkWidget *focused = gtk_root_get_focus(window);
    if (!focused)
        return NULL;
    if (!gtk_widget_is_ancestor(focused, scroller))
        return NULL;

    char *name = g_strdup(gtk_widget_get_name(focused));
    gtk_root_set_focus(window, NULL);
    return name;
}

static void show_rows(GVariant *entries, const char *name, AdwBin *view) {
    GtkWidget *scroller = ensure_scroller(view, name);
    GtkViewport *viewport = GTK_VIEWPORT(gtk_scrolled_window_get_child(GTK_SCROLLED_WINDOW(scroller)));
    g_autofree char *focused_id = take_focus(scroller);

    /* A new row has no position yet, so the view must not follow the focus to it. */
    gtk_viewport_set_scroll_to_focus(viewport, FALSE);
    fill(ADW_CLAMP(gtk_viewport_get_child(viewport)), entries, focused_id);
    gtk_viewport_set_scroll_to_focus(viewport, TRUE);
}

void sheet_show(Sheet *sheet, const char *name, AdwBin *view) {
    g_autoptr(GVariant) empty = NULL;
    g_autoptr(GVariant) entries = sheet_end(sheet, &empty);

    bool has_rows = g_variant_n_children(entries) > 0;
    GVariant *content = has_rows ? entries : empty;
    GVariant *shown = g_object_get_data(G_OBJECT(view), CONTENT_KEY);
    if (shown && g_variant_equal(shown, content))
        return;

    g_object_set_data_full(G_OBJECT(view), CONTENT_KEY, g_variant_ref(content), (GDestroyNotify)g_variant_unref);
    if (has_rows) {
        show_rows(entries, name, view);
        return;
    }

    Row row;
    sheet_entry_get(empty, &row);
    adw_bin_set_child(view, sheet_empty_page_new(&row));
}
