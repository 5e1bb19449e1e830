/* What one run's page says. This waits for the daemon and the disk, and any thread may call it. */
#pragma once

#include "ui/gtk/sheet.h"
#include "ui/unseal/unsealer.h"

/* A checkpoint's row has that checkpoint's ID. */
Sheet *run_sheet(const char *run, Unsealer *unsealer);
