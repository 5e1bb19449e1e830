/* The settings window. A process has one. */
#pragma once

#include <gtk/gtk.h>

void window_present(GtkApplication *application);

/* Shows plain text for a few seconds. With `revoked`, an aa{sv}, it has an Undo button that adds those grants again. */
void window_toast(const char *text, GVariant *revoked);

/* Puts the focus into the search of the page that is shown, if it has one. */
void window_search(void);

/* The agent whose page is shown, or NULL. */
const char *window_agent(void);
void window_show_agent(const char *agent);
