/* Takes grants back, and puts them back again. The window does not wait for either. */
#pragma once

#include <gtk/gtk.h>

/* Revokes the grants of the snapshot that have these IDs, and then offers to undo that. */
void revoking_start(GtkWindow *window, GStrv ids);

/* The same, once the user has seen the list and agreed. */
void revoking_offer(GtkWindow *window, const char *reason, GStrv ids);

/* Adds the grants of an aa{sv} again. */
void revoking_undo(GtkWindow *window, GVariant *grants);
