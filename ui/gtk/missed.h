/* The requests that ended without an allow, on the Requests page, where they can still be allowed. */
#pragma once

#include "ui/gtk/sheet.h"

/* Adds a row for each of the snapshot's, the latest first. */
void missed_add_rows(Sheet *sheet);

/* Says what an allow would cover, and sends it if the user agrees. */
void missed_offer_allow(GtkWindow *window, const char *id);
