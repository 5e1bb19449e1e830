/* The page of one agent: all that it may do, with the means to find and revoke grants. A process has one. */
#pragma once

#include <gtk/gtk.h>

GtkWidget *agent_page_new(void);

/* Turns the page to this agent, or brings it up to date with the snapshot. */
void agent_page_show(const char *agent);

void agent_page_search(void);
