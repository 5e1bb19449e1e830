#include "ui/gtk/summary.h"

#include "protocol/wording/prompt.h"
#include "protocol/wording/words.h"
#include "ui/gtk/widgets.h"

enum { MAX_TARGET_HEIGHT = 100 }; /* pixels; a taller target scrolls */
enum { ROW_DESTINATION, ROW_COMMAND, ROW_PROJECT, ROW_PROGRAM, ROW_PARENTS };
enum { COMMAND_LENGTH = 400 };

static GtkWidget *centred_label_new(const char *text, const char *classes) {
    GtkWidget *label = label_wrapped(text, classes);
    g_object_set(label, "xalign", 0.5, "justify", GTK_JUSTIFY_CENTER, NULL);
    return label;
}

static GtkWidget *emblem_new(const Request *request) {
    const char *icon = icon_for(request->kind, request->target);
    GtkWidget *image =
        g_object_new(GTK_TYPE_IMAGE, "icon-name", icon, "pixel-size", 32, "halign", GTK_ALIGN_CENTER, NULL);
    return widget_styled(image, request->warning ? "emblem warning" : "emblem");
}

GtkWidget *summary_heading_new(const Request *request, const char *target) {
    GtkWidget *lines = gtk_box_new(GTK_ORIENTATION_VERTICAL, 6);

    bool is_complete;
    g_autofree char *title = prompt_title(request, target, &is_complete);
    gtk_box_append(GTK_BOX(lines), centred_label_new(title, "title-3"));

    if (!is_complete) {
        g_autofree char *subject = words_subject(request->kind, target);
        g_autofree char *shown = words_target(subject);
        gtk_box_append(GTK_BOX(lines), centred_label_new(shown, "heading"));
    }

    const char *reach = prompt_reach(request, target);
    if (reach) {
        g_autofree char *sentence = g_strconcat("Allow lets it ", reach, ".", NULL);
        gtk_box_append(GTK_BOX(lines), centred_label_new(sentence, "dim-label"));
    }
    return lines;
}

/* The heading names only the host of a URL, and cuts any other target that is long. */
static bool heading_lacks_whole_target(const Request *request) {
    if (request->kind == KIND_URL)
        return true;

    g_autofree char *whole = words_whole(request_quick_target(request));
    g_autofree char *brief = words_target(request_quick_target(request));
    return !g_str_equal(whole, brief);
}

static GtkWidget *text_card_new(const char *text) {
    GtkWidget *label = label_wrapped(text, "monospace caption padded");
    g_object_set(label, "wrap-mode", PANGO_WRAP_CHAR, "yalign", 0.0, NULL);

    int height;
    gtk_widget_measure(label, GTK_ORIENTATION_VERTICAL, SUMMARY_WIDTH, &height, NULL, NULL, NULL);
    if (height <= MAX_TARGET_HEIGHT)
        return widget_styled(label, "card");

    GtkWidget *scroller = scroller_new(label);
    gtk_scrolled_window_set_overlay_scrolling(GTK_SCROLLED_WINDOW(scroller), FALSE);
    gtk_widget_set_size_request(scroller, -1, MAX_TARGET_HEIGHT);
    gtk_widget_set_overflow(scroller, GTK_OVERFLOW_HIDDEN);
    return widget_styled(scroller, "card");
}

static GtkWidget *whole_target_new(const Request *request) {
    g_autofree char *whole = words_whole(request_quick_target(request));
    return text_card_new(whole);
}

static GtkWidget *others_new(const Request *request) {
    g_autoptr(GString) text = g_string_new("The answer also covers:");
    for (char **target = request->others; *target; target++) {
        g_autofree char *whole = words_whole(*target);
        g_string_append_printf(text, "\n%s", whole);
    }
    return text_card_new(text->str);
}

static GtkWidget *diff_new(const Request *request) {
    g_auto(GStrv) lines = words_lines(request->diff);
    g_autofree char *text = g_strjoinv("\n", lines);
    return text_card_new(text);
}

static GtkWidget *quote_new(const char *label, const char *text) {
    g_autofree char *shown = words_visible(text);
    g_autofree char *whole = g_strconcat(label, shown, NULL);
    return text_card_new(whole);
}

static void add_fact(GtkGrid *grid, int row, const char *name, const char *shown, const char *tooltip) {
    GtkWidget *name_label = g_object_new(GTK_TYPE_LABEL, "label", name, "xalign", 0.0, NULL);
    gtk_grid_attach(grid, widget_styled(name_label, "dim-label"), 0, row, 1, 1);

    GtkWidget *value_label = label_line(shown, "");
    gtk_widget_set_tooltip_text(value_label, tooltip);
    gtk_grid_attach(grid, value_label, 1, row, 1, 1);
}

/* The row has the programs' names, and its tooltip their paths. */
static void add_parents(GtkGrid *grid, GStrv parents) {
    g_autoptr(GString) names = g_string_new("");
    g_autoptr(GString) paths = g_string_new("");

    for (guint i = 0; parents[i]; i++) {
        if (i > 0) {
            g_string_append(names, " ← ");
            g_string_append(paths, "\n");
        }

        g_autofree char *base = g_path_get_basename(parents[i]);
        g_autofree char *name = words_target(base);
        g_autofree char *path = words_target(parents[i]);
        g_string_append(names, name);
        g_string_append(paths, path);
    }

    add_fact(grid, ROW_PARENTS, "Started by", names->str, paths->str);
}

static GtkWidget *facts_new(const Request *request) {
    GtkGrid *grid = g_object_new(GTK_TYPE_GRID, "row-spacing", 6, "column-spacing", 18, NULL);

    if (request->destination) {
        g_autofree char *destination = words_target(request->destination);
        add_fact(grid, ROW_DESTINATION, "New name", destination, destination);
    }

    g_autofree char *project = words_target(request->project ? request->project : "None");
    add_fact(grid, ROW_PROJECT, "Project", project, project);

    g_autofree char *program = words_target(request->program ? request->program : "Unknown");
    add_fact(grid, ROW_PROGRAM, "Program", program, program);

    if (request->parents && request->parents[0])
        add_parents(grid, request->parents);
    if (!request->command && prompt_command(request)) {
        g_autofree char *command = words_quoted(prompt_command(request), COMMAND_LENGTH);
        add_fact(grid, ROW_COMMAND, "Command", command, command);
    }
    return widget_styled(GTK_WIDGET(grid), "card padded");
}

void summary_append(GtkBox *box, const Request *request, GtkWidget *heading) {
    gtk_box_append(box, emblem_new(request));
    gtk_box_append(box, heading);
    if (heading_lacks_whole_target(request))
        gtk_box_append(box, whole_target_new(request));
    if (request->others)
        gtk_box_append(box, others_new(request));
    gtk_box_append(box, notice_new(request->warning));
    if (request->diff)
        gtk_box_append(box, diff_new(request));
    if (request->command)
        gtk_box_append(box, quote_new("Command: ", request->command));
    if (request->reason)
        gtk_box_append(box, quote_new("It says: ", request->reason));
    gtk_box_append(box, facts_new(request));
}
