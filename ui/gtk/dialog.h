/* The window that puts one request to the user, and sends the answer. Closing it answers nothing. */
#pragma once

#include <gtk/gtk.h>

/* Shows a request as ListPending gives it. `parent` may be NULL. */
GtkWindow *dialog_open(GVariant *request, GtkWindow *parent);
