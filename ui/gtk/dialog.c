#include "ui/gtk/dialog.h"

#include "protocol/remark.h"
#include "protocol/wording/choices.h"
#include "protocol/wording/prompt.h"
#include "protocol/wording/words.h"
#include "ui/gtk/arming.h"
#include "ui/gtk/daemon.h"
#include "ui/gtk/summary.h"
#include "ui/gtk/widgets.h"
#include "ui/notify/screen.h"

#define DIALOG_KEY "dialog"
#define TARGET_KEY "target"
#define SCOPE_KEY "scope"

typedef struct {
    GtkWindow *window;
    GtkWidget *headings; /* a stack with one for each choice, so that picking one moves no button */
    GtkWidget *failure;  /* says why the daemon did not take an answer */
    GtkWidget *allow;
    GtkWidget *note; /* or NULL */
    Request *request;
    GStrv choices;

    /* What the user has picked */
    const char *target; /* one of `choices`, or of the request's own */
    Scope scope;
} Dialog;

static const struct {
    const char *label;
    const char *tooltip;
} scopes[] = {
    [SCOPE_ONCE] = {"_Once", "For ten seconds"},
    [SCOPE_RUN] = {"This _Run", "Until the agent exits"},
    [SCOPE_PROJECT] = {"This _Project", "Whenever the agent works in this project"},
    [SCOPE_ALWAYS] = {"Al_ways", "In every project"},
};

static void dialog_free(gpointer data) {
    Dialog *dialog = data;
    request_free(dialog->request);
    g_strfreev(dialog->choices);
    g_free(dialog);
}

static GtkWidget *titled_new(const char *title, GtkWidget *child) {
    GtkWidget *group = gtk_box_new(GTK_ORIENTATION_VERTICAL, 6);
    gtk_box_append(GTK_BOX(group), label_line(title, "heading"));
    gtk_box_append(GTK_BOX(group), child);
    return group;
}

/* The warning about a port is for opening it to the network. */
static void style_allow_button(const Dialog *dialog) {
    bool is_local_port = g_strcmp0(dialog->target, request_local_target(dialog->request)) == 0;
    bool is_risky = dialog->request->warning && !is_local_port;
    gtk_widget_remove_css_class(dialog->allow, is_risky ? "suggested-action" : "destructive-action");
    gtk_widget_add_css_class(dialog->allow, is_risky ? "destructive-action" : "suggested-action");
}

static GtkWidget *headings_new(const Dialog *dialog) {
    GtkWidget *stack = gtk_stack_new();
    for (char **choice = dialog->choices; *choice; choice++)
        gtk_stack_add_named(GTK_STACK(stack), summary_heading_new(dialog->request, *choice), *choice);
    return stack;
}

static void show_picked_target(const Dialog *dialog) {
    bool is_complete;
    g_autofree char *title = prompt_title(dialog->request, dialog->target, &is_complete);
    gtk_window_set_title(dialog->window, title);

    gtk_stack_set_visible_child_name(GTK_STACK(dialog->headings), dialog->target);
    style_allow_button(dialog);
}

static void on_choice_toggled(GtkCheckButton *button, Dialog *dialog) {
    if (!gtk_check_button_get_active(button))
        return;

    dialog->target = g_object_get_data(G_OBJECT(button), TARGET_KEY);
    show_picked_target(dialog);
}

/* The choices for a port differ in nothing but their extent. */
static GtkWidget *port_button_new(char *target) {
    GtkWidget *button = gtk_check_button_new_with_label(words_extent(KIND_LISTEN, target));
    g_object_set_data(G_OBJECT(button), TARGET_KEY, target);
    return button;
}

static GtkWidget *choice_button_new(const Request *request, char *target) {
    if (request->kind == KIND_LISTEN)
        return port_button_new(target);

    g_autofree char *shown = words_target(target);

    /* A folder around the file need not exist yet. */
    const char *extent_name = prompt_file(request, target) ? "Folder" : words_extent(request->kind, target);
    GtkWidget *extent = gtk_label_new(extent_name);
    GtkWidget *line = g_object_new(GTK_TYPE_BOX, "spacing", 12, "margin-start", 6, NULL);
    gtk_box_append(GTK_BOX(line), label_line(shown, ""));
    gtk_box_append(GTK_BOX(line), widget_styled(extent, "dim-label caption"));

    GtkWidget *button = g_object_new(GTK_TYPE_CHECK_BUTTON, "child", line, "tooltip-text", shown, NULL);
    gtk_accessible_update_property(GTK_ACCESSIBLE(button), GTK_ACCESSIBLE_PROPERTY_LABEL, shown, -1);
    g_object_set_data(G_OBJECT(button), TARGET_KEY, target);
    return button;
}

static GtkWidget *choices_new(Dialog *dialog) {
    GtkWidget *list = widget_styled(gtk_box_new(GTK_ORIENTATION_VERTICAL, 0), "card padded");

    for (char **choice = dialog->choices; *choice; choice++) {
        GtkWidget *button = choice_button_new(dialog->request, *choice);
        gboolean is_picked = g_str_equal(*choice, dialog->target);
        g_object_set(button, "group", gtk_widget_get_first_child(list), "active", is_picked, NULL);
        g_signal_connect(button, "toggled", G_CALLBACK(on_choice_toggled), dialog);
        gtk_box_append(GTK_BOX(list), button);
    }
    return titled_new("Applies To", list);
}

static void on_scope_toggled(GtkToggleButton *button, Dialog *dialog) {
    if (gtk_toggle_button_get_active(button))
        dialog->scope = GPOINTER_TO_UINT(g_object_get_data(G_OBJECT(button), SCOPE_KEY));
}

static GtkWidget *scope_button_new(Scope scope) {
    GtkWidget *button = gtk_toggle_button_new_with_mnemonic(scopes[scope].label);
    gtk_widget_set_tooltip_text(button, scopes[scope].tooltip);
    gtk_widget_set_hexpand(button, TRUE);
    g_object_set_data(G_OBJECT(button), SCOPE_KEY, GUINT_TO_POINTER(scope));
    return button;
}

static GtkWidget *scopes_new(Dialog *dialog) {
    GtkWidget *row = widget_styled(gtk_box_new(GTK_ORIENTATION_HORIZONTAL, 0), "linked scopes");

    for (Scope scope = 0; scope < G_N_ELEMENTS(scopes); scope++) {
        if (scope == SCOPE_PROJECT && !dialog->request->project)
            continue;

        GtkWidget *button = scope_button_new(scope);
        gboolean is_picked = scope == dialog->scope;
        g_object_set(button, "group", gtk_widget_get_first_child(row), "active", is_picked, NULL);
        g_signal_connect(button, "toggled", G_CALLBACK(on_scope_toggled), dialog);
        gtk_box_append(GTK_BOX(row), button);
    }
    return titled_new("How Long", row);
}

static void send_answer(Dialog *dialog, Verdict verdict, bool is_masked) {
    Answer answer = {.request = dialog->request->id,
                     .verdict = verdict,
                     .scope = dialog->scope,
                     .by = DECIDER_DIALOG,
                     .is_masked = is_masked};
    if (!is_masked && !g_str_equal(dialog->target, dialog->request->target))
        answer.target = dialog->target;

    /* A port is denied as a whole, as on every other surface. */
    if (verdict == VERDICT_DENY && dialog->request->kind == KIND_LISTEN)
        answer.target = NULL;

    if (verdict == VERDICT_DENY && dialog->note)
        answer.note = gtk_editable_get_text(GTK_EDITABLE(dialog->note));

    g_autoptr(GError) error = NULL;
    if (!daemon_answer(&answer, &error)) {
        g_autofree char *message = words_visible(error->message);
        notice_set(dialog->failure, message);
        return;
    }

    gtk_window_close(dialog->window);
}

static void on_deny(Dialog *dialog) {
    send_answer(dialog, VERDICT_DENY, false);
}

static GtkWidget *note_new(Dialog *dialog) {
    dialog->note = g_object_new(GTK_TYPE_ENTRY, "placeholder-text", "The model reads it, if you deny", "max-length",
                                REMARK_LENGTH, "hexpand", TRUE, NULL);
    g_signal_connect_swapped(dialog->note, "activate", G_CALLBACK(on_deny), dialog);

    GtkWidget *label = gtk_label_new_with_mnemonic("_Note");
    gtk_label_set_mnemonic_widget(GTK_LABEL(label), dialog->note);

    GtkWidget *row = gtk_box_new(GTK_ORIENTATION_HORIZONTAL, 12);
    gtk_box_append(GTK_BOX(row), label);
    gtk_box_append(GTK_BOX(row), dialog->note);
    return row;
}

static void allow_if_steady(Dialog *dialog, bool is_masked) {
    /* This dialog may have been armed for long behind another prompt, which the first of two clicks has closed. */
    if (!screen_is_steady()) {
        arming_restart(dialog->window);
        return;
    }

    send_answer(dialog, VERDICT_ALLOW, is_masked);
}

static void on_allow(Dialog *dialog) {
    allow_if_steady(dialog, false);
}

static void on_allow_masked(Dialog *dialog) {
    allow_if_steady(dialog, true);
}

static GtkWidget *add_answer(GtkWidget *row, const char *label, GCallback on_click, Dialog *dialog) {
    GtkWidget *button = widget_styled(gtk_button_new_with_mnemonic(label), "pill");
    g_signal_connect_swapped(button, "clicked", on_click, dialog);

    /* A screen reader is not told what a button inherits. */
    g_object_bind_property(row, "sensitive", button, "sensitive", G_BINDING_DEFAULT);
    gtk_box_append(GTK_BOX(row), button);
    return button;
}

static GtkWidget *answers_new(Dialog *dialog) {
    GtkWidget *row = g_object_new(GTK_TYPE_BOX, "homogeneous", TRUE, "spacing", 12, "margin-top", 6, NULL);

    /* Three answers do not fit side by side. */
    const char *allow_label = "_Allow";
    if (dialog->request->mask) {
        gtk_orientable_set_orientation(GTK_ORIENTABLE(row), GTK_ORIENTATION_VERTICAL);
        GtkWidget *masked = add_answer(row, "_Allow Without Secrets", G_CALLBACK(on_allow_masked), dialog);
        gtk_widget_add_css_class(masked, "suggested-action");
        allow_label = "Allow With _Secrets";
    }

    add_answer(row, "_Deny", G_CALLBACK(on_deny), dialog);
    dialog->allow = add_answer(row, allow_label, G_CALLBACK(on_allow), dialog);
    return row;
}

static GtkWidget *content_new(Dialog *dialog, GtkWidget *answers) {
    GtkBox *box = GTK_BOX(gtk_box_new(GTK_ORIENTATION_VERTICAL, 14));
    gtk_widget_set_size_request(GTK_WIDGET(box), SUMMARY_WIDTH, -1);

    summary_append(box, dialog->request, dialog->headings);
    if (g_strv_length(dialog->choices) > 1)
        gtk_box_append(box, choices_new(dialog));
    if (dialog->request->kind != KIND_URL)
        gtk_box_append(box, scopes_new(dialog));
    if (request_hears_note(dialog->request))
        gtk_box_append(box, note_new(dialog));
    gtk_box_append(box, dialog->failure);
    gtk_box_append(box, answers);
    return widget_styled(GTK_WIDGET(box), "request");
}

/* The close button lies over the content, beside the icon. */
static GtkWidget *frame_new(GtkWidget *content) {
    GtkWidget *header = g_object_new(ADW_TYPE_HEADER_BAR, "title-widget", adw_bin_new(), "decoration-layout", ":close",
                                     "valign", GTK_ALIGN_START, NULL);
    GtkWidget *overlay = g_object_new(GTK_TYPE_OVERLAY, "child", content, NULL);
    gtk_overlay_add_overlay(GTK_OVERLAY(overlay), widget_styled(header, "flat"));
    return g_object_new(GTK_TYPE_WINDOW_HANDLE, "child", overlay, NULL);
}

static void on_unmap(void) {
    screen_note_change();
}

static GtkWindow *window_new(GtkWindow *parent) {
    GtkWindow *window = GTK_WINDOW(adw_window_new());
    gtk_window_set_resizable(window, FALSE);
    gtk_window_set_transient_for(window, parent);
    gtk_window_set_modal(window, parent != NULL);
    gtk_window_set_destroy_with_parent(window, TRUE);
    g_signal_connect(window, "unmap", on_unmap, NULL);
    return window;
}

GtkWindow *dialog_open(const Request *request, GtkWindow *parent) {
    Dialog *dialog = g_new0(Dialog, 1);
    dialog->request = request_copy(request);
    dialog->choices = choices_of_request(request);
    dialog->target = request_quick_target(dialog->request);
    dialog->scope = request_quick_scope(request);
    dialog->headings = headings_new(dialog);
    dialog->failure = notice_new(NULL);
    dialog->window = window_new(parent);
    g_object_set_data_full(G_OBJECT(dialog->window), DIALOG_KEY, dialog, dialog_free);

    GtkWidget *answers = answers_new(dialog);
    adw_window_set_content(ADW_WINDOW(dialog->window), frame_new(content_new(dialog, answers)));
    show_picked_target(dialog);
    arming_present(dialog->window, answers);
    return dialog->window;
}

const char *dialog_request_id(GtkWindow *window) {
    const Dialog *dialog = g_object_get_data(G_OBJECT(window), DIALOG_KEY);
    return dialog->request->id;
}
