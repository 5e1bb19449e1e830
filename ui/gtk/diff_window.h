/* A window with the lines that a run added and removed. */
#pragma once

#include <gtk/gtk.h>

void diff_window_open(GtkWindow *parent, const char *run);
