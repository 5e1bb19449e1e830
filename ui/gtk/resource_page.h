/* The page that says who can read a path or reach a host. A process has one. */
#pragma once

#include <gtk/gtk.h>

GtkWidget *resource_page_new(void);

/* Brings it up to date with the snapshot. */
void resource_page_show(void);

void resource_page_search(void);
