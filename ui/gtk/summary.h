/* The upper part of the dialog, which says what is asked for and by whom. It has no controls. */
#pragma once

#include "protocol/request.h"

#include <gtk/gtk.h>

enum { SUMMARY_WIDTH = 400 };

/* Appends the heading, the whole target where the heading lacks it, the warning, and the project and programs. */
void summary_append(GtkBox *box, const Request *request);
