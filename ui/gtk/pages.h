/* The pages of the settings window, and what the two say that need only the snapshot. */
#pragma once

#include "ui/gtk/daemon.h"
#include "ui/gtk/sheet.h"

/* In the sidebar's order. */
typedef enum { PAGE_REQUESTS, PAGE_RUNS, PAGE_ACTIVITY, PAGE_RESOURCES, PAGE_AGENT } Page;

/* These two are not for PAGE_AGENT. */
const char *page_title(Page page);
const char *page_icon(Page page);

Sheet *page_of_requests(const GPtrArray *requests);
Sheet *page_of_activity(const GPtrArray *log);
