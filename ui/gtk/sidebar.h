/* The list of the settings window's pages: four fixed ones, and one for each agent. */
#pragma once

#include "ui/gtk/pages.h"

/* It emits "row-selected" and "row-activated". */
GtkListBox *sidebar_new(void);

/* Brings the counts and the agents up to date, and selects a page if none is. */
void sidebar_update(GtkListBox *sidebar, const Snapshot *snapshot);

void sidebar_select_agent(GtkListBox *sidebar, const char *agent);

/* The selected page. `*agent` is set to its agent, or NULL. */
Page sidebar_page(GtkListBox *sidebar, const char **agent);
