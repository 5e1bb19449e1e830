/* The settings window. A process has one. */
#pragma once

#include "protocol/grant.h"

#include <gtk/gtk.h>

void window_present(GtkApplication *application);

/* Shows plain text for a few seconds, with an Undo button that adds the `revoked` grant again unless that is NULL. */
void window_toast(const char *text, const Grant *revoked);

/* The agent whose page is shown, or NULL. */
const char *window_agent(void);
void window_show_agent(const char *agent);
