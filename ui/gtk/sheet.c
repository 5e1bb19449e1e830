#include "ui/gtk/sheet.h"

/* A heading, and then the members of a Row. */
#define ENTRY "(msmsmsmsmsmsmsms)"
#define BORROWED_ENTRY "(m&sm&sm&sm&sm&sm&sm&sm&s)"

enum { WIDEST = 640 };

struct Sheet {
    GVariantBuilder rows;
    GVariant *empty;
};

static GVariant *entry_new(const char *heading, const Row *row) {
    return g_variant_new(ENTRY, heading, row->icon, row->title, row->subtitle, row->tint, row->button, row->action,
                         row->id);
}

static const char *entry_get(GVariant *entry, Row *row) {
    const char *heading;
    g_variant_get(entry, BORROWED_ENTRY, &heading, &row->icon, &row->title, &row->subtitle, &row->tint, &row->button,
                  &row->action, &row->id);
    return heading;
}

Sheet *sheet_new(const Row *empty) {
    Sheet *sheet = g_new0(Sheet, 1);
    g_variant_builder_init(&sheet->rows, G_VARIANT_TYPE("a" ENTRY));
    sheet->empty = g_variant_ref_sink(entry_new(NULL, empty));
    return sheet;
}

void sheet_add(Sheet *sheet, const char *heading, const Row *row) {
    g_variant_builder_add_value(&sheet->rows, entry_new(heading, row));
}

static GtkWidget *button_new(const Row *row) {
    GtkWidget *button = g_object_new(GTK_TYPE_BUTTON, "label", row->button, "name", row->id, "valign", GTK_ALIGN_CENTER,
                                     "halign", GTK_ALIGN_CENTER, NULL);
    if (row->id)
        gtk_actionable_set_action_target(GTK_ACTIONABLE(button), "s", row->id);
    gtk_actionable_set_action_name(GTK_ACTIONABLE(button), row->action);
    gtk_accessible_update_property(GTK_ACCESSIBLE(button), GTK_ACCESSIBLE_PROPERTY_DESCRIPTION, row->title, -1);
    return button;
}

static GtkWidget *empty_new(GVariant *entry) {
    Row state;
    entry_get(entry, &state);
    g_autofree char *description = g_markup_escape_text(state.subtitle, -1);
    return g_object_new(ADW_TYPE_STATUS_PAGE, "icon-name", state.icon, "title", state.title, "description", description,
                        "child", state.button ? widget_styled(button_new(&state), "pill suggested-action") : NULL,
                        NULL);
}

/* Not an AdwActionRow, which would put hyphens into a long path. */
static GtkWidget *row_new(const Row *row) {
    GtkWidget *text = g_object_new(GTK_TYPE_BOX, "orientation", GTK_ORIENTATION_VERTICAL, "spacing", 2, "valign",
                                   GTK_ALIGN_CENTER, NULL);
    gtk_box_append(GTK_BOX(text), label_wrapped(row->title, ""));
    if (row->subtitle)
        gtk_box_append(GTK_BOX(text), label_wrapped(row->subtitle, "dim-label caption"));

    GtkWidget *line = widget_styled(gtk_box_new(GTK_ORIENTATION_HORIZONTAL, 12), "padded");
    gtk_box_append(GTK_BOX(line), widget_styled(gtk_image_new_from_icon_name(row->icon), row->tint ?: ""));
    gtk_box_append(GTK_BOX(line), text);
    if (row->button)
        gtk_box_append(GTK_BOX(line), button_new(row));
    return g_object_new(GTK_TYPE_LIST_BOX_ROW, "child", line, "activatable", FALSE, "focusable", !row->button, NULL);
}

static GtkWidget *add_section(GtkWidget *sections, const char *heading) {
    GtkWidget *section = gtk_box_new(GTK_ORIENTATION_VERTICAL, 10), *list = boxed_list_new();
    if (heading)
        gtk_box_append(GTK_BOX(section), label_line(heading, "heading"));
    gtk_box_append(GTK_BOX(section), list);
    gtk_box_append(GTK_BOX(sections), section);
    return list;
}

/* `focus` is the ID whose button had the focus, or NULL. */
static void fill(AdwClamp *clamp, GVariant *entries, const char *focus) {
    GtkWidget *sections = widget_styled(gtk_box_new(GTK_ORIENTATION_VERTICAL, 24), "sheet"), *list = NULL;
    adw_clamp_set_child(clamp, sections);
    const char *last_heading = NULL;
    for (gsize i = 0; i < g_variant_n_children(entries); i++) {
        g_autoptr(GVariant) entry = g_variant_get_child_value(entries, i);
        Row row;
        const char *heading = entry_get(entry, &row);
        if (!list || g_strcmp0(heading, last_heading) != 0)
            list = add_section(sections, heading);
        last_heading = heading;
        GtkWidget *widget = row_new(&row);
        gtk_list_box_append(GTK_LIST_BOX(list), widget);
        if (focus && g_strcmp0(row.id, focus) == 0)
            gtk_widget_child_focus(widget, GTK_DIR_TAB_FORWARD);
    }
}

static void show_rows(GVariant *entries, const char *name, AdwBin *view) {
    GtkWidget *scroller = adw_bin_get_child(view);
    if (!GTK_IS_SCROLLED_WINDOW(scroller) || !g_str_equal(gtk_widget_get_name(scroller), name)) {
        scroller = g_object_new(GTK_TYPE_SCROLLED_WINDOW, "name", name, "hscrollbar-policy", GTK_POLICY_NEVER, "child",
                                g_object_new(ADW_TYPE_CLAMP, "maximum-size", WIDEST, NULL), NULL);
        adw_bin_set_child(view, scroller);
    }
    GtkViewport *viewport = GTK_VIEWPORT(gtk_scrolled_window_get_child(GTK_SCROLLED_WINDOW(scroller)));
    GtkRoot *window = gtk_widget_get_root(scroller);
    GtkWidget *focused = gtk_root_get_focus(window);
    g_autofree char *focus = NULL;
    if (focused && gtk_widget_is_ancestor(focused, scroller)) {
        focus = g_strdup(gtk_widget_get_name(focused));
        gtk_root_set_focus(window, NULL); /* GTK would move it to some other row's button. */
    }
    gtk_viewport_set_scroll_to_focus(viewport, FALSE); /* A new row has no position yet. */
    fill(ADW_CLAMP(gtk_viewport_get_child(viewport)), entries, focus);
    gtk_viewport_set_scroll_to_focus(viewport, TRUE);
}

void sheet_show(Sheet *sheet, const char *name, AdwBin *view) {
    g_autoptr(GVariant) entries = g_variant_ref_sink(g_variant_builder_end(&sheet->rows));
    g_autoptr(GVariant) empty = sheet->empty;
    g_free(sheet);

    GVariant *content = g_variant_n_children(entries) ? entries : empty;
    GVariant *shown = g_object_get_data(G_OBJECT(view), "content");
    if (shown && g_variant_equal(shown, content))
        return;
    g_object_set_data_full(G_OBJECT(view), "content", g_variant_ref(content), (GDestroyNotify)g_variant_unref);
    if (content == empty)
        adw_bin_set_child(view, empty_new(empty));
    else
        show_rows(entries, name, view);
}
