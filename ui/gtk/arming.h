/* Keeps keys and clicks that were meant for another window from answering a dialog that appeared under them. */
#pragma once

#include <gtk/gtk.h>

/*
 * Presents the window with nothing focused. `answers` is insensitive until the window has been on screen for a second
 * with nobody typing. Escape closes the window at any time.
 */
void arming_present(GtkWindow *window, GtkWidget *answers);

/* Makes the answers of such a window insensitive again, for another second. */
void arming_restart(GtkWindow *window);
