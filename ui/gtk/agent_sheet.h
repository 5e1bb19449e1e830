/* What an agent's page says. This reads the disk, and any thread may call it. */
#pragma once

#include "ui/gtk/sheet.h"
#include "ui/overview/access.h"

/* `grants` is an array of ListedGrant. A grant's row has that grant's ID, and a rule's row has none. */
Sheet *agent_sheet(const AccessQuery *query, const GPtrArray *grants);

/* "Read the folder ~/Documents", "May not use the camera" */
char *agent_sheet_title(Verdict verdict, Kind kind, const char *target);
