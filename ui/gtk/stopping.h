/* The questions whose answer may stop a run. */
#pragma once

#include <gtk/gtk.h>

void stopping_offer(GtkWindow *window, const char *heading, const char *body, const char *cancel_label, GStrv run_ids);

/* Tells the user of the runs that a change to the grants does not reach, if there are any. */
void stopping_report_unaffected(GtkWindow *window, GStrv run_ids);
