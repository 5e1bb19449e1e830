/* The page of the live and past runs, which turns to the page of one of them. A process has one. */
#pragma once

#include <gtk/gtk.h>

GtkWidget *runs_page_new(void);

/* Brings what is shown up to date. */
void runs_page_show(void);

/* Turns to one run of the list. */
void runs_page_open(const char *run);

void runs_page_search(void);
