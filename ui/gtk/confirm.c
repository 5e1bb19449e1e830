#include "ui/gtk/confirm.h"

enum { LISTING_WIDTH = 460, MAX_LISTING_HEIGHT = 240 };

static GtkWidget *listing_new(const char *text) {
    GtkWidget *label = g_object_new(GTK_TYPE_LABEL, "label", text, "xalign", 0.0, "yalign", 0.0, NULL);
    gtk_widget_set_css_classes(label, (const char *[]){"monospace", "caption", "padded", NULL});

    GtkWidget *scroller =
        g_object_new(GTK_TYPE_SCROLLED_WINDOW, "child", label, "min-content-width", LISTING_WIDTH, "max-content-height",
                     MAX_LISTING_HEIGHT, "propagate-natural-height", TRUE, "overflow", GTK_OVERFLOW_HIDDEN, NULL);
    gtk_widget_add_css_class(scroller, "card");
    return scroller;
}

void confirm(GtkWindow *window, const Confirmation *confirmation, void (*accepted)(gpointer data), gpointer data,
             GDestroyNotify free_data) {
    GtkWidget *widget = adw_message_dialog_new(window, confirmation->heading, confirmation->body);
    AdwMessageDialog *question = ADW_MESSAGE_DIALOG(widget);
    g_object_set_data_full(G_OBJECT(question), "subject", data, free_data);
    if (confirmation->listing)
        adw_message_dialog_set_extra_child(question, listing_new(confirmation->listing));

    adw_message_dialog_add_response(question, "close", confirmation->decline);
    adw_message_dialog_set_default_response(question, "close");

    if (confirmation->accept) {
        adw_message_dialog_add_response(question, "accept", confirmation->accept);
        adw_message_dialog_set_response_appearance(question, "accept", ADW_RESPONSE_DESTRUCTIVE);
        g_signal_connect_swapped(question, "response::accept", G_CALLBACK(accepted), data);
    }
    gtk_window_present(GTK_WINDOW(question));
}
