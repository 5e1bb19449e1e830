#include "ui/gtk/dialog.h"

#include "protocol/wording/choices.h"
#include "protocol/wording/words.h"
#include "ui/gtk/arming.h"
#include "ui/gtk/daemon.h"
#include "ui/gtk/widgets.h"

enum { WIDTH = 400, WHOLE_HEIGHT = 110 };

typedef struct {
    GtkWindow *window;
    GtkWidget *failure;
    GVariant *request;
    Kind kind;
    const char *target;
    GStrv choices;
    guint choice;
    Scope scope;
} Dialog;

static void dialog_free(gpointer data) {
    Dialog *dialog = data;
    g_variant_unref(dialog->request);
    g_strfreev(dialog->choices);
    g_free(dialog);
}

static GtkWidget *centred(GtkWidget *label) {
    g_object_set(label, "xalign", 0.5, "justify", GTK_JUSTIFY_CENTER, NULL);
    return label;
}

static void add_heading(const Dialog *dialog, GtkBox *box) {
    GtkWidget *icon = g_object_new(GTK_TYPE_IMAGE, "icon-name", icon_for(dialog->kind, dialog->target), "pixel-size",
                                   32, "halign", GTK_ALIGN_CENTER, NULL);
    gtk_box_append(box, widget_styled(icon, field_get(dialog->request, "warning") ? "emblem warning" : "emblem"));

    bool is_complete;
    g_autofree char *title =
        words_title(field_get(dialog->request, "agent"), dialog->kind, dialog->target, &is_complete);
    gtk_window_set_title(dialog->window, title);
    GtkWidget *lines = gtk_box_new(GTK_ORIENTATION_VERTICAL, 6);
    gtk_box_append(GTK_BOX(lines), centred(label_wrapped(title, "title-3")));
    if (!is_complete) {
        g_autofree char *subject = words_subject(dialog->kind, dialog->target);
        g_autofree char *shown = words_target(subject);
        gtk_box_append(GTK_BOX(lines), centred(label_wrapped(shown, "heading")));
    }
    gtk_box_append(box, lines);
}

/* A URL, or a target that the heading had to cut. */
static void add_whole_target(const Dialog *dialog, GtkBox *box) {
    g_autofree char *whole = words_whole(dialog->target);
    g_autofree char *brief = words_target(dialog->target);
    if (dialog->kind != KIND_URL && g_str_equal(whole, brief))
        return;
    GtkWidget *label = label_wrapped(whole, "monospace caption padded");
    g_object_set(label, "wrap-mode", PANGO_WRAP_CHAR, "yalign", 0.0, NULL);
    int height;
    gtk_widget_measure(label, GTK_ORIENTATION_VERTICAL, WIDTH, &height, NULL, NULL, NULL);
    GtkWidget *view = label;
    if (height > WHOLE_HEIGHT)
        view = g_object_new(GTK_TYPE_SCROLLED_WINDOW, "child", label, "hscrollbar-policy", GTK_POLICY_NEVER,
                            "overlay-scrolling", FALSE, "height-request", WHOLE_HEIGHT, "overflow", GTK_OVERFLOW_HIDDEN,
                            NULL);
    gtk_box_append(box, widget_styled(view, "card"));
}

static void add_fact(GtkGrid *grid, int row, const char *name, const char *shown, const char *tooltip) {
    GtkWidget *value = label_line(shown, "");
    gtk_widget_set_tooltip_text(value, tooltip);
    gtk_grid_attach(grid, widget_styled(g_object_new(GTK_TYPE_LABEL, "label", name, "xalign", 0.0, NULL), "dim-label"),
                    0, row, 1, 1);
    gtk_grid_attach(grid, value, 1, row, 1, 1);
}

static void add_parents(GVariant *request, GtkGrid *grid, int row) {
    g_autofree const char **parents = NULL;
    if (!g_variant_lookup(request, "parents", "^a&ay", &parents) || !parents[0])
        return;
    g_autoptr(GString) names = g_string_new("");
    g_autoptr(GString) paths = g_string_new("");
    for (const char **parent = parents; *parent; parent++) {
        g_autofree char *base = g_path_get_basename(*parent);
        g_autofree char *name = words_target(base);
        g_autofree char *path = words_target(*parent);
        g_string_append_printf(names, parent == parents ? "%s" : " ← %s", name);
        g_string_append_printf(paths, parent == parents ? "%s" : "\n%s", path);
    }
    add_fact(grid, row, "Started by", names->str, paths->str);
}

static void add_facts(const Dialog *dialog, GtkBox *box) {
    GtkGrid *grid = g_object_new(GTK_TYPE_GRID, "row-spacing", 6, "column-spacing", 18, NULL);
    g_autofree char *project = words_target(field_get(dialog->request, "project") ?: "None");
    g_autofree char *program = words_target(field_get(dialog->request, "program") ?: "Unknown");
    add_fact(grid, 0, "Project", project, project);
    add_fact(grid, 1, "Program", program, program);
    add_parents(dialog->request, grid, 2);
    gtk_box_append(box, widget_styled(GTK_WIDGET(grid), "card padded"));
}

static void add_titled(GtkBox *box, const char *title, GtkWidget *child) {
    GtkWidget *group = gtk_box_new(GTK_ORIENTATION_VERTICAL, 6);
    gtk_box_append(GTK_BOX(group), label_line(title, "heading"));
    gtk_box_append(GTK_BOX(group), child);
    gtk_box_append(box, group);
}

static guint index_of(gpointer button) {
    return GPOINTER_TO_UINT(g_object_get_data(button, "index"));
}

static void on_choice(GtkCheckButton *button, Dialog *dialog) {
    if (gtk_check_button_get_active(button))
        dialog->choice = index_of(button);
}

static GtkWidget *choice_new(Kind kind, const char *target) {
    g_autofree char *shown = words_target(target);
    GtkWidget *line = g_object_new(GTK_TYPE_BOX, "spacing", 12, "margin-start", 6, NULL);
    gtk_box_append(GTK_BOX(line), label_line(shown, ""));
    gtk_box_append(GTK_BOX(line), widget_styled(gtk_label_new(words_extent(kind, target)), "dim-label caption"));
    GtkWidget *button = g_object_new(GTK_TYPE_CHECK_BUTTON, "child", line, "tooltip-text", shown, NULL);
    gtk_accessible_update_property(GTK_ACCESSIBLE(button), GTK_ACCESSIBLE_PROPERTY_LABEL, shown, -1);
    return button;
}

static void add_choices(Dialog *dialog, GtkBox *box) {
    if (!dialog->choices[1])
        return;
    GtkWidget *list = widget_styled(gtk_box_new(GTK_ORIENTATION_VERTICAL, 0), "card padded");
    for (guint i = 0; dialog->choices[i]; i++) {
        GtkWidget *button = choice_new(dialog->kind, dialog->choices[i]);
        g_object_set_data(G_OBJECT(button), "index", GUINT_TO_POINTER(i));
        g_signal_connect(button, "toggled", G_CALLBACK(on_choice), dialog);
        g_object_set(button, "group", gtk_widget_get_first_child(list), "active",
                     g_str_equal(dialog->choices[i], dialog->target), NULL);
        gtk_box_append(GTK_BOX(list), button);
    }
    add_titled(box, "Applies To", list);
}

static void on_scope(GtkToggleButton *button, Dialog *dialog) {
    if (gtk_toggle_button_get_active(button))
        dialog->scope = index_of(button);
}

static void add_scopes(Dialog *dialog, GtkBox *box) {
    static const char *const scopes[][2] = {
        [SCOPE_ONCE] = {"_Once", "For ten seconds"},
        [SCOPE_RUN] = {"This _Run", "Until the agent exits"},
        [SCOPE_PROJECT] = {"This _Project", "Whenever the agent works in this project"},
        [SCOPE_ALWAYS] = {"Al_ways", "In every project"},
    };
    GtkWidget *row = widget_styled(gtk_box_new(GTK_ORIENTATION_HORIZONTAL, 0), "linked scopes");
    for (Scope scope = 0; scope < G_N_ELEMENTS(scopes); scope++) {
        if (scope == SCOPE_PROJECT && !field_get(dialog->request, "project"))
            continue;
        GtkWidget *button = gtk_toggle_button_new_with_mnemonic(scopes[scope][0]);
        g_object_set_data(G_OBJECT(button), "index", GUINT_TO_POINTER(scope));
        g_object_set(button, "hexpand", TRUE, "tooltip-text", scopes[scope][1], "group",
                     gtk_widget_get_first_child(row), "active", scope == dialog->scope, NULL);
        g_signal_connect(button, "toggled", G_CALLBACK(on_scope), dialog);
        gtk_box_append(GTK_BOX(row), button);
    }
    add_titled(box, "Remember", row);
}

static void answer(Dialog *dialog, const char *verdict) {
    const char *target = dialog->choices[dialog->choice];
    GVariantBuilder options = G_VARIANT_BUILDER_INIT(G_VARIANT_TYPE_VARDICT);
    field_text(&options, "by", "dialog");
    field_bytes(&options, "target", g_str_equal(target, dialog->target) ? NULL : target);
    g_autoptr(GError) error = NULL;
    g_autoptr(GVariant) reply = daemon_call(
        "Answer",
        g_variant_new("(sssa{sv})", field_get(dialog->request, "id"), verdict, scope_name(dialog->scope), &options),
        &error);
    g_autofree char *failure = reply ? NULL : words_visible(error->message);
    notice_set(dialog->failure, failure);
    if (reply)
        gtk_window_close(dialog->window);
}

static void on_deny(Dialog *dialog) {
    answer(dialog, "deny");
}

static void on_allow(Dialog *dialog) {
    answer(dialog, "allow");
}

static GtkWidget *answers_new(Dialog *dialog) {
    GtkWidget *row = g_object_new(GTK_TYPE_BOX, "homogeneous", TRUE, "spacing", 12, "margin-top", 6, NULL);
    GtkWidget *deny = widget_styled(gtk_button_new_with_mnemonic("_Deny"), "pill");
    GtkWidget *allow = widget_styled(gtk_button_new_with_mnemonic("_Allow"), "pill");
    gtk_widget_add_css_class(allow, field_get(dialog->request, "warning") ? "destructive-action" : "suggested-action");
    g_signal_connect_swapped(deny, "clicked", G_CALLBACK(on_deny), dialog);
    g_signal_connect_swapped(allow, "clicked", G_CALLBACK(on_allow), dialog);
    /* A screen reader is not told what a button inherits. */
    g_object_bind_property(row, "sensitive", deny, "sensitive", G_BINDING_DEFAULT);
    g_object_bind_property(row, "sensitive", allow, "sensitive", G_BINDING_DEFAULT);
    gtk_box_append(GTK_BOX(row), deny);
    gtk_box_append(GTK_BOX(row), allow);
    return row;
}

/* The close button lies over the content, beside the icon. */
static GtkWidget *framed(GtkWidget *content) {
    GtkWidget *header = g_object_new(ADW_TYPE_HEADER_BAR, "title-widget", adw_bin_new(), "decoration-layout", ":close",
                                     "valign", GTK_ALIGN_START, NULL);
    GtkWidget *overlay = g_object_new(GTK_TYPE_OVERLAY, "child", content, NULL);
    gtk_overlay_add_overlay(GTK_OVERLAY(overlay), widget_styled(header, "flat"));
    return g_object_new(GTK_TYPE_WINDOW_HANDLE, "child", overlay, NULL);
}

GtkWindow *dialog_open(GVariant *request, GtkWindow *parent) {
    Dialog *dialog = g_new0(Dialog, 1);
    dialog->request = g_variant_ref(request);
    dialog->kind = words_kind(field_get(request, "kind"));
    dialog->target = field_get(request, "target");
    dialog->choices =
        choices_list(dialog->kind, field_get(request, "path"), dialog->target, field_get(request, "wider"));
    dialog->scope = SCOPE_RUN;
    dialog->failure = notice_new(NULL);
    dialog->window = g_object_new(ADW_TYPE_WINDOW, "resizable", FALSE, "transient-for", parent, "modal", parent != NULL,
                                  "destroy-with-parent", TRUE, NULL);
    g_object_set_data_full(G_OBJECT(dialog->window), "dialog", dialog, dialog_free);

    GtkBox *box = g_object_new(GTK_TYPE_BOX, "orientation", GTK_ORIENTATION_VERTICAL, "spacing", 14, "width-request",
                               WIDTH, NULL);
    add_heading(dialog, box);
    add_whole_target(dialog, box);
    gtk_box_append(box, notice_new(field_get(request, "warning")));
    add_facts(dialog, box);
    add_choices(dialog, box);
    if (dialog->kind != KIND_URL)
        add_scopes(dialog, box);
    gtk_box_append(box, dialog->failure);
    GtkWidget *answers = answers_new(dialog);
    gtk_box_append(box, answers);

    adw_window_set_content(ADW_WINDOW(dialog->window), framed(widget_styled(GTK_WIDGET(box), "request")));
    arming_present(dialog->window, answers);
    return dialog->window;
}
