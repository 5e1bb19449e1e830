/* What the settings window's buttons do: most actions take an ID or an agent, and win.restore takes grants. */
#pragma once

#include <gtk/gtk.h>

void actions_add(GtkWindow *window);

/* Closes the dialog that win.review opened, if its request no longer waits. */
void actions_withdraw_dialog(void);
