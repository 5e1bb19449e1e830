#include "ui/gtk/row_list.h"

#include <string.h>

#define SHOWN_KEY "shown"

/* GTK binds 200 rows at once, and laying them all out would stall the window. So they are filled some at a time. */
enum { ROWS_AT_ONCE = 20, UNFILLED_HEIGHT = 56 };

/* The model holds only keys. A key stays the same while its row's text changes, so GTK keeps that row's state. */
struct RowList {
    RowListMode mode;
    GtkWidget *switcher;
    GtkWidget *spinner;
    GtkWidget *scroller;
    GtkWidget *view;
    AdwBin *empty_page;
    GtkStringList *keys;
    GtkSelectionModel *selection;

    GVariant *entries; /* the sheet's, or NULL while it loads */
    GVariant *empty;
    GStrv search;      /* the words, case-folded */
    GHashTable *shown; /* maps a key to its entry; a heading's has no title */
    GHashTable *bound; /* the set of the GtkListItems that have a row now */
    guint filled;      /* how many rows were filled since the main loop was last idle */
    guint filler;      /* the idle source that fills more */
    char *activated;   /* the key of the row that the focus returns to, or NULL */
    bool wants_focus;
};

/* One row's widgets */

static void on_check_toggled(GtkCheckButton *check, GtkListItem *item) {
    bool is_checked = gtk_check_button_get_active(check);
    if (is_checked == (bool)gtk_list_item_get_selected(item))
        return;

    /* The arguments say to toggle this row, and to leave the others as they are. */
    gtk_widget_activate_action(GTK_WIDGET(check), "list.select-item", "(ubb)", gtk_list_item_get_position(item), TRUE,
                               FALSE);
}

static GtkWidget *check_new(GtkListItem *item, const Row *row) {
    GtkWidget *check = g_object_new(GTK_TYPE_CHECK_BUTTON, "focusable", FALSE, "valign", GTK_ALIGN_CENTER, NULL);
    gtk_accessible_update_property(GTK_ACCESSIBLE(check), GTK_ACCESSIBLE_PROPERTY_LABEL, "Select",
                                   GTK_ACCESSIBLE_PROPERTY_DESCRIPTION, row->title, -1);

    g_object_bind_property(item, "selected", check, "active", G_BINDING_SYNC_CREATE);
    g_signal_connect_object(check, "toggled", G_CALLBACK(on_check_toggled), item, 0);
    return check;
}

static char *row_text(const Row *row) {
    GString *text = g_string_new(row->title);
    if (row->subtitle)
        g_string_append_printf(text, ". %s", row->subtitle);
    if (row->remark)
        g_string_append_printf(text, ". %s", row->remark);
    return g_string_free(text, FALSE);
}

static GtkWidget *content_new(const RowList *list, GtkListItem *item, const char *heading, const Row *row) {
    if (!row->title)
        return label_line(heading, "heading list-heading");

    GtkWidget *line = sheet_line_new(row);
    if (list->mode == ROW_LIST_SELECTS && row->id)
        gtk_box_prepend(GTK_BOX(line), check_new(item, row));
    else if (list->mode == ROW_LIST_SELECTS)
        gtk_widget_add_css_class(line, "without-check");
    return line;
}

static const char *key_of(GtkListItem *item) {
    return gtk_string_object_get_string(gtk_list_item_get_item(item));
}

/* The widgets of the row that the item showed before must go, since their button is that other row's. */
static void leave_blank(GtkListItem *item) {
    if (gtk_list_item_get_child(item) && !g_object_get_data(G_OBJECT(item), SHOWN_KEY))
        return;

    g_object_set_data(G_OBJECT(item), SHOWN_KEY, NULL);
    gtk_list_item_set_child(item, g_object_new(ADW_TYPE_BIN, "height-request", UNFILLED_HEIGHT, NULL));
}

static void fill_later(RowList *list);

static void fill_item(RowList *list, GtkListItem *item) {
    GVariant *entry = g_hash_table_lookup(list->shown, key_of(item));
    GVariant *earlier = g_object_get_data(G_OBJECT(item), SHOWN_KEY);
    if (!entry || (earlier && g_variant_equal(earlier, entry)))
        return;

    fill_later(list);
    if (list->filled >= ROWS_AT_ONCE) {
        leave_blank(item);
        return;
    }

    list->filled++;
    g_object_set_data_full(G_OBJECT(item), SHOWN_KEY, g_variant_ref(entry), (GDestroyNotify)g_variant_unref);

    Row row;
    const char *heading = sheet_entry_get(entry, &row);
    GtkWidget *content = content_new(list, item, heading, &row);
    gtk_list_item_set_child(item, content);
    gtk_list_item_set_activatable(item, list->mode == ROW_LIST_ACTIVATES && row.id);

    /* The focus rests on the widget that GTK puts around the content, so that is what a screen reader reads. */
    g_autofree char *spoken = row.title ? row_text(&row) : g_strdup(heading);
    GtkAccessible *around = GTK_ACCESSIBLE(gtk_widget_get_parent(content));
    gtk_accessible_update_property(around, GTK_ACCESSIBLE_PROPERTY_LABEL, spoken, -1);
}

/* This is an estimate, since rows differ in height. */
static guint position_in_view(const RowList *list) {
    GtkAdjustment *scroll = gtk_scrollable_get_vadjustment(GTK_SCROLLABLE(list->view));
    double part = gtk_adjustment_get_value(scroll) / MAX(gtk_adjustment_get_upper(scroll), 1);
    return (guint)(part * g_list_model_get_n_items(G_LIST_MODEL(list->keys)));
}

static int compare_distance(gconstpointer a, gconstpointer b, gpointer view_position) {
    int from = GPOINTER_TO_INT(view_position);
    int first = (int)gtk_list_item_get_position((GtkListItem *)a) - from;
    int second = (int)gtk_list_item_get_position((GtkListItem *)b) - from;
    return ABS(first) - ABS(second);
}

/* The rows nearest to the view come first. */
static void fill_some(RowList *list) {
    g_autoptr(GList) items = g_hash_table_get_keys(list->bound);
    items = g_list_sort_with_data(items, compare_distance, GUINT_TO_POINTER(position_in_view(list)));

    list->filled = 0;
    for (const GList *item = items; item; item = item->next)
        fill_item(list, item->data);
}

static void on_idle(gpointer data) {
    RowList *list = data;
    list->filler = 0;
    fill_some(list);
}

static void fill_later(RowList *list) {
    if (!list->filler)
        list->filler = g_idle_add_once(on_idle, list);
}

static void on_bind(RowList *list, GtkListItem *item) {
    g_hash_table_add(list->bound, item);
    fill_item(list, item);
}

static void on_unbind(RowList *list, GtkListItem *item) {
    g_hash_table_remove(list->bound, item);
}

/* Bringing the model up to date */

static bool matches_search(const RowList *list, const char *heading, const Row *row) {
    if (!list->search || !list->search[0])
        return true;

    g_autofree char *text = row_text(row);
    g_autofree char *with_heading = g_strjoin(" ", text, heading, NULL);
    g_autofree char *folded = g_utf8_casefold(with_heading, -1);
    for (char **word = list->search; *word; word++)
        if (!strstr(folded, *word))
            return false;
    return true;
}

static void add_key(const RowList *list, GPtrArray *keys, const char *name, GVariant *entry) {
    char *key = g_strdup(name);
    if (g_hash_table_contains(list->shown, key)) {
        g_free(key);
        key = g_strdup_printf("%s\n%u", name, keys->len);
    }

    g_hash_table_insert(list->shown, key, g_variant_ref_sink(entry));
    g_ptr_array_add(keys, key);
}

/* Fills `shown`, and returns its keys in their order. */
static GPtrArray *choose_rows(const RowList *list) {
    GPtrArray *keys = g_ptr_array_new();
    g_autofree char *last_heading = NULL;
    g_hash_table_remove_all(list->shown);

    for (gsize i = 0; list->entries && i < g_variant_n_children(list->entries); i++) {
        g_autoptr(GVariant) entry = g_variant_get_child_value(list->entries, i);
        Row row;
        const char *heading = sheet_entry_get(entry, &row);
        if (!matches_search(list, heading, &row))
            continue;

        if (heading && g_strcmp0(heading, last_heading) != 0) {
            add_key(list, keys, heading, sheet_entry_new(heading, &(Row){0}));
            g_free(last_heading);
            last_heading = g_strdup(heading);
        }
        add_key(list, keys, row.id ? row.id : row.title, entry);
    }
    return keys;
}

static bool has_key_at(const RowList *list, guint position, const char *key) {
    return g_str_equal(gtk_string_list_get_string(list->keys, position), key);
}

/* Replaces only the stretch between what the old and the new keys have in common at their ends. */
static void replace_keys(const RowList *list, const GPtrArray *keys) {
    guint old_end = g_list_model_get_n_items(G_LIST_MODEL(list->keys));
    guint new_end = keys->len;
    guint start = 0;

    while (start < old_end && start < new_end && has_key_at(list, start, keys->pdata[start]))
        start++;
    while (start < old_end && start < new_end && has_key_at(list, old_end - 1, keys->pdata[new_end - 1])) {
        old_end--;
        new_end--;
    }
    if (start == old_end && start == new_end)
        return;

    g_autofree const char **added = g_new0(const char *, new_end - start + 1);
    for (guint i = start; i < new_end; i++)
        added[i - start] = keys->pdata[i];
    gtk_string_list_splice(list->keys, start, old_end - start, added);
}

static void select_again(const RowList *list, const GPtrArray *keys, GStrv ids) {
    if (!ids[0])
        return;

    g_autoptr(GHashTable) wanted = g_hash_table_new(g_str_hash, g_str_equal);
    for (char **id = ids; *id; id++)
        g_hash_table_add(wanted, *id);

    g_autoptr(GtkBitset) selected = gtk_bitset_new_empty();
    for (guint i = 0; i < keys->len; i++)
        if (g_hash_table_contains(wanted, keys->pdata[i]))
            gtk_bitset_add(selected, i);

    g_autoptr(GtkBitset) all = gtk_bitset_new_range(0, keys->len);
    gtk_selection_model_set_selection(list->selection, selected, all);
}

static void show_empty_page(const RowList *list) {
    Row row = {.icon = "edit-find-symbolic", .title = "No Matches", .subtitle = "Try other words"};
    if (g_variant_n_children(list->entries) == 0)
        sheet_entry_get(list->empty, &row);

    adw_bin_set_child(list->empty_page, sheet_empty_page_new(&row));
    switcher_show(GTK_WIDGET(list->empty_page));
}

static void update(RowList *list) {
    GtkAdjustment *position = gtk_scrollable_get_vadjustment(GTK_SCROLLABLE(list->view));
    bool is_at_top = gtk_adjustment_get_value(position) == 0;

    g_auto(GStrv) selected = row_list_selected_ids(list);
    g_autoptr(GPtrArray) keys = choose_rows(list);
    replace_keys(list, keys);
    select_again(list, keys, selected);

    /* GTK would follow the row that was first, and so hide a new one above it. */
    if (is_at_top && keys->len > 0)
        gtk_widget_activate_action(list->view, "list.scroll-to-item", "u", 0);
    fill_some(list);

    if (!list->entries)
        switcher_show(list->spinner);
    else if (keys->len == 0)
        show_empty_page(list);
    else
        switcher_show(list->scroller);

    if (list->wants_focus && list->entries)
        row_list_focus(list);
}

void row_list_show(RowList *list, Sheet *sheet) {
    g_autoptr(GVariant) empty = NULL;
    g_autoptr(GVariant) entries = sheet_end(sheet, &empty);
    if (list->entries && g_variant_equal(list->entries, entries) && g_variant_equal(list->empty, empty))
        return;

    g_clear_pointer(&list->entries, g_variant_unref);
    g_clear_pointer(&list->empty, g_variant_unref);
    list->entries = g_steal_pointer(&entries);
    list->empty = g_steal_pointer(&empty);
    update(list);
}

void row_list_show_loading(RowList *list) {
    g_clear_pointer(&list->entries, g_variant_unref);
    update(list);
}

/* What is shown and selected */

/* The strings stay the list's. */
static Row row_at(const RowList *list, guint position) {
    Row row = {0};
    GVariant *entry = g_hash_table_lookup(list->shown, gtk_string_list_get_string(list->keys, position));
    if (entry)
        sheet_entry_get(entry, &row);
    return row;
}

static GStrv list_ids(const RowList *list, bool only_selected) {
    g_autoptr(GStrvBuilder) ids = g_strv_builder_new();
    for (guint i = 0; i < g_list_model_get_n_items(G_LIST_MODEL(list->keys)); i++) {
        if (only_selected && !gtk_selection_model_is_selected(list->selection, i))
            continue;

        Row row = row_at(list, i);
        if (row.id)
            g_strv_builder_add(ids, row.id);
    }
    return g_strv_builder_end(ids);
}

GStrv row_list_shown_ids(const RowList *list) {
    return list_ids(list, false);
}

GStrv row_list_selected_ids(const RowList *list) {
    return list_ids(list, true);
}

/* GTK gives the focus only to rows that can be selected, so all can be, and those without an ID are let go again. */
static void on_selection_changed(const RowList *list) {
    g_autoptr(GtkBitset) unwanted = gtk_bitset_new_empty();
    for (guint i = 0; i < g_list_model_get_n_items(G_LIST_MODEL(list->keys)); i++)
        if (gtk_selection_model_is_selected(list->selection, i) && !row_at(list, i).id)
            gtk_bitset_add(unwanted, i);

    g_autoptr(GtkBitset) none = gtk_bitset_new_empty();
    if (!gtk_bitset_is_empty(unwanted))
        gtk_selection_model_set_selection(list->selection, none, unwanted);
}

GtkSelectionModel *row_list_selection(const RowList *list) {
    return list->selection;
}

/* The keyboard */

/* The row that was last activated, or else the first that has widgets and is no heading. May be NULL. */
static GtkListItem *item_to_focus(const RowList *list) {
    GtkListItem *first = NULL;
    g_autoptr(GList) items = g_hash_table_get_keys(list->bound);

    for (const GList *link = items; link; link = link->next) {
        GtkListItem *item = link->data;
        guint position = gtk_list_item_get_position(item);
        if (g_strcmp0(key_of(item), list->activated) == 0)
            return item;
        if (row_at(list, position).title && (!first || position < gtk_list_item_get_position(first)))
            first = item;
    }
    return first;
}

void row_list_focus(RowList *list) {
    list->wants_focus = !list->entries;
    GtkListItem *item = item_to_focus(list);
    if (item)
        gtk_widget_grab_focus(gtk_widget_get_parent(gtk_list_item_get_child(item)));
}

static void on_activate(RowList *list, guint position) {
    Row row = row_at(list, position);
    if (list->mode != ROW_LIST_ACTIVATES || !row.id)
        return;

    g_free(list->activated);
    list->activated = g_strdup(gtk_string_list_get_string(list->keys, position));
    gtk_widget_activate_action(list->view, row.action, "s", row.id);
}

/* Tab would visit each of a thousand rows. The arrow keys do that, and Tab leaves the list. */
static gboolean on_key(GtkWidget *view, guint key) {
    if (key != GDK_KEY_Tab && key != GDK_KEY_ISO_Left_Tab)
        return GDK_EVENT_PROPAGATE;

    GtkRoot *window = gtk_widget_get_root(view);
    GtkDirectionType direction = key == GDK_KEY_Tab ? GTK_DIR_TAB_FORWARD : GTK_DIR_TAB_BACKWARD;
    gtk_widget_set_can_focus(view, FALSE);
    if (!gtk_widget_child_focus(GTK_WIDGET(window), direction)) {
        gtk_root_set_focus(window, NULL);
        gtk_widget_child_focus(GTK_WIDGET(window), direction);
    }

    gtk_widget_set_can_focus(view, TRUE);
    return GDK_EVENT_STOP;
}

static void on_search_changed(GtkEditable *entry, RowList *list) {
    g_autofree char *folded = g_utf8_casefold(gtk_editable_get_text(entry), -1);
    g_strfreev(list->search);
    list->search = g_strsplit(folded, " ", -1);
    update(list);
}

static void on_search_entered(GtkEditable *entry, RowList *list) {
    g_clear_pointer(&list->activated, g_free);
    on_search_changed(entry, list);
    row_list_focus(list);
}

GtkWidget *row_list_search_new(RowList *list, const char *name) {
    GtkWidget *entry = search_entry_new(name);
    g_signal_connect(entry, "search-changed", G_CALLBACK(on_search_changed), list);
    g_signal_connect(entry, "activate", G_CALLBACK(on_search_entered), list);
    return entry;
}

/* Making one */

static GtkWidget *view_new(RowList *list, const char *name) {
    GtkListItemFactory *factory = gtk_signal_list_item_factory_new();
    g_signal_connect_swapped(factory, "bind", G_CALLBACK(on_bind), list);
    g_signal_connect_swapped(factory, "unbind", G_CALLBACK(on_unbind), list);

    GtkWidget *view = widget_styled(gtk_list_view_new(list->selection, factory), "long-list");
    gtk_accessible_update_property(GTK_ACCESSIBLE(view), GTK_ACCESSIBLE_PROPERTY_LABEL, name, -1);
    g_signal_connect_swapped(view, "activate", G_CALLBACK(on_activate), list);

    GtkEventController *keys = gtk_event_controller_key_new();
    g_signal_connect_swapped(keys, "key-pressed", G_CALLBACK(on_key), view);
    gtk_widget_add_controller(view, keys);
    return view;
}

static GtkWidget *spinner_new(void) {
    GtkWidget *spinner = g_object_new(GTK_TYPE_SPINNER, "spinning", TRUE, "width-request", 32, "height-request", 32,
                                      "halign", GTK_ALIGN_CENTER, "valign", GTK_ALIGN_CENTER, NULL);
    gtk_accessible_update_property(GTK_ACCESSIBLE(spinner), GTK_ACCESSIBLE_PROPERTY_LABEL, "Loading", -1);
    return spinner;
}

RowList *row_list_new(const char *name, RowListMode mode) {
    RowList *list = g_new0(RowList, 1);
    list->mode = mode;
    list->shown = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, (GDestroyNotify)g_variant_unref);
    list->bound = g_hash_table_new(NULL, NULL);
    list->keys = gtk_string_list_new(NULL);
    if (mode == ROW_LIST_SELECTS)
        list->selection = GTK_SELECTION_MODEL(gtk_multi_selection_new(G_LIST_MODEL(list->keys)));
    else
        list->selection = GTK_SELECTION_MODEL(gtk_no_selection_new(G_LIST_MODEL(list->keys)));
    g_signal_connect_swapped(list->selection, "selection-changed", G_CALLBACK(on_selection_changed), list);

    list->view = view_new(list, name);
    list->spinner = spinner_new();
    list->scroller = scroller_new(list->view);
    list->empty_page = ADW_BIN(adw_bin_new());
    list->switcher = switcher_new((GtkWidget *[]){list->spinner, list->scroller, GTK_WIDGET(list->empty_page), NULL});
    return list;
}

GtkWidget *row_list_widget(const RowList *list) {
    return list->switcher;
}
