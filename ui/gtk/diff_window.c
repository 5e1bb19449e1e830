#include "ui/gtk/diff_window.h"

#include "ui/gtk/errand.h"
#include "ui/gtk/widgets.h"

enum { MARGIN = 12 };

/* The name of a line's tag, or NULL. */
static const char *tag_of(const char *line) {
    if (g_str_has_prefix(line, "+++ ") || g_str_has_prefix(line, "--- "))
        return "file";
    if (line[0] == '+')
        return "added";
    if (line[0] == '-')
        return "removed";
    return NULL;
}

static void append_line(GtkTextBuffer *buffer, const char *line, const char *tag) {
    g_autofree char *whole = g_strconcat(line, "\n", NULL);
    GtkTextIter end;
    gtk_text_buffer_get_end_iter(buffer, &end);
    gtk_text_buffer_insert_with_tags_by_name(buffer, &end, whole, -1, tag, NULL);
}

/* The complaint has the run's heading, and any warning or failure. */
static void on_diff(const ErrandResult *result, gpointer data) {
    g_autoptr(GtkTextBuffer) buffer = data;
    gtk_text_buffer_set_text(buffer, "", -1);
    append_line(buffer, result->complaint, NULL);
    append_line(buffer, "", NULL);

    for (char **line = result->output; *line; line++)
        append_line(buffer, *line, tag_of(*line));
    if (result->is_cut)
        append_line(buffer, "The rest is too long for this window; askfirst changes RUN --diff has it all.", "file");

    GtkTextIter start;
    gtk_text_buffer_get_start_iter(buffer, &start);
    gtk_text_buffer_place_cursor(buffer, &start);
}

static GtkTextBuffer *buffer_new(void) {
    GtkTextBuffer *buffer = gtk_text_buffer_new(NULL);
    gtk_text_buffer_create_tag(buffer, "file", "weight", PANGO_WEIGHT_BOLD, NULL);
    gtk_text_buffer_create_tag(buffer, "added", "paragraph-background", "rgba(46, 194, 126, 0.2)", NULL);
    gtk_text_buffer_create_tag(buffer, "removed", "paragraph-background", "rgba(224, 27, 36, 0.15)", NULL);
    gtk_text_buffer_set_text(buffer, "Comparing…", -1);
    return buffer;
}

void diff_window_open(GtkWindow *parent, const char *run) {
    GtkTextBuffer *buffer = buffer_new();
    GtkWidget *view = g_object_new(GTK_TYPE_TEXT_VIEW, "buffer", buffer, "editable", FALSE, "monospace", TRUE,
                                   "accepts-tab", FALSE, "wrap-mode", GTK_WRAP_CHAR, "vexpand", TRUE, "left-margin",
                                   MARGIN, "right-margin", MARGIN, "top-margin", MARGIN, NULL);
    gtk_accessible_update_property(GTK_ACCESSIBLE(view), GTK_ACCESSIBLE_PROPERTY_LABEL, "Diff", -1);

    GtkWidget *content = gtk_box_new(GTK_ORIENTATION_VERTICAL, 0);
    gtk_box_append(GTK_BOX(content), adw_header_bar_new());
    gtk_box_append(GTK_BOX(content), scroller_new(view));

    g_autofree char *title = g_strconcat("Changes of Run ", run, NULL);
    GtkWidget *window = g_object_new(ADW_TYPE_WINDOW, "title", title, "transient-for", parent, "modal", TRUE,
                                     "default-width", 800, "default-height", 560, "content", content, NULL);
    widget_add_key(window, "Escape", gtk_named_action_new("window.close"));
    gtk_widget_grab_focus(view);
    gtk_window_present(GTK_WINDOW(window));

    errand_start((const char *[]){"changes", run, "--diff", NULL}, on_diff, buffer);
}
