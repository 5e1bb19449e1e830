/* What the settings window's buttons do: win.review, win.stop and win.revoke take an ID, win.restore a grant. */
#pragma once

#include <gtk/gtk.h>

void actions_add(GtkWindow *window);

/* Closes the dialog that win.review opened, if its request no longer waits. */
void actions_withdraw_dialog(void);
