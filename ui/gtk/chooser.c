#include "ui/gtk/chooser.h"

#include "ui/gtk/confirm.h"
#include "ui/gtk/widgets.h"

#define CHOOSER_KEY "chooser"

static void on_response(GtkFileChooser *chooser, int response, GtkEditable *entry) {
    if (response != GTK_RESPONSE_ACCEPT)
        return;

    g_autoptr(GFile) file = gtk_file_chooser_get_file(chooser);
    g_autofree char *path = file ? g_file_get_path(file) : NULL;
    if (path && g_utf8_validate(path, -1, NULL)) {
        gtk_editable_set_text(entry, path);
        return;
    }

    Confirmation refusal = {
        .heading = "Cannot Use This Path",
        .body = "It is not on this computer, or its name is not UTF-8. askfirst grant takes any name.",
        .decline = "_Close",
    };
    confirm(GTK_WINDOW(gtk_widget_get_root(GTK_WIDGET(entry))), &refusal, NULL, NULL, NULL);
}

static void on_clicked(GtkWidget *button, GtkNativeDialog *chooser) {
    gtk_native_dialog_set_transient_for(chooser, GTK_WINDOW(gtk_widget_get_root(button)));
    gtk_native_dialog_show(chooser);
}

GtkWidget *chooser_button_new(GtkEditable *entry, GtkFileChooserAction action, const char *title) {
    GtkFileChooserNative *chooser = gtk_file_chooser_native_new(title, NULL, action, "_Choose", "_Cancel");
    gtk_native_dialog_set_modal(GTK_NATIVE_DIALOG(chooser), TRUE);
    g_signal_connect_object(chooser, "response", G_CALLBACK(on_response), entry, 0);

    const char *icon = action == GTK_FILE_CHOOSER_ACTION_OPEN ? "text-x-generic-symbolic" : "folder-open-symbolic";
    GtkWidget *button = widget_styled(icon_button_new(icon, title), "flat");
    gtk_widget_set_valign(button, GTK_ALIGN_CENTER);
    g_object_set_data_full(G_OBJECT(button), CHOOSER_KEY, chooser, g_object_unref);
    g_signal_connect(button, "clicked", G_CALLBACK(on_clicked), chooser);
    return button;
}
