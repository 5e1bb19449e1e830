/* Undo and Rewind. Each shows what a dry run would do, and changes nothing until the user agrees to that. */
#pragma once

#include <gtk/gtk.h>

void rewinding_offer_undo(GtkWindow *window, const char *run);
void rewinding_offer_rewind(GtkWindow *window, const char *checkpoint);
