/* A row's subtitle is a list of details, with a dot between them. */
#pragma once

#include <glib.h>

void details_add(GString *details, const char *label, const char *text);

/* Makes the path safe and short. Adds nothing if it is NULL. */
void details_add_path(GString *details, const char *label, const char *path);

/* "1 change", "2 changes". Adds nothing unless the count is above zero. */
void details_add_count(GString *details, gint64 count, const char *noun);
