/* A button that opens the desktop's file chooser, and puts the chosen path into an entry. */
#pragma once

#include <gtk/gtk.h>

/* `title` is that of the chooser, and the button's name. */
GtkWidget *chooser_button_new(GtkEditable *entry, GtkFileChooserAction action, const char *title);
