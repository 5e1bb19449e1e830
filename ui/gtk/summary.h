/* The upper part of the dialog, which says what is asked for and by whom. It has no controls. */
#pragma once

#include "protocol/request.h"

#include <gtk/gtk.h>

enum { SUMMARY_WIDTH = 400 };

/* Says what is asked for, if the answer applies to `target`. */
GtkWidget *summary_heading_new(const Request *request, const char *target);

/* Appends `heading`, the whole target where the heading lacks it, the warning, and the project and programs. */
void summary_append(GtkBox *box, const Request *request, GtkWidget *heading);
