/* Keeps keys and clicks that were meant for another window from answering a dialog that appeared under them. */
#pragma once

#include <gtk/gtk.h>

/*
 * Presents the window with nothing focused. `answers` is insensitive until the window has been on screen, with nobody
 * typing, for a moment. Escape closes the window at any time.
 */
void arming_present(GtkWindow *window, GtkWidget *answers);
