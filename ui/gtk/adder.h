/* The form that adds a grant, as askfirst grant does. */
#pragma once

#include <gtk/gtk.h>

/* `agent` is filled in unless it is NULL. */
void adder_open(GtkWindow *parent, const char *agent);
