/* What each page of the settings window says. */
#pragma once

#include "ui/gtk/daemon.h"
#include "ui/gtk/sheet.h"

/* In the sidebar's order. */
typedef enum { PAGE_REQUESTS, PAGE_RUNS, PAGE_ACTIVITY, PAGE_AGENT } Page;

/* These two are not for PAGE_AGENT. */
const char *page_title(Page page);
const char *page_icon(Page page);

/* `agent` is for PAGE_AGENT. */
Sheet *page_sheet(Page page, const char *agent, const Snapshot *snapshot);
