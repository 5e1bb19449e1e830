/* Finds entries in the log, a page at a time. */
#pragma once

#include "daemon/store/store.h"

/* A view. A filter that is NULL or 0 keeps every entry. They are text, as the log may hold what a later release wrote.
 */
typedef struct {
    const char *agent;
    const char *project;
    const char *run;
    const char *event;
    const char *kind;
    const char *verdict;
    gint64 since;
    const char *after; /* the ID that an earlier page gave */
    bool has_latest;
    gint64 latest; /* The page begins this many matches before the end. */
} LogQuery;

typedef struct {
    GVariant *entries; /* aa{sv}, as ListLog gives them */
    char *after;       /* the ID after which the next page starts */
    bool has_more;
} LogPage;

void log_page_clear(LogPage *page);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(LogPage, log_page_clear)

/* Fills an empty page, which the caller clears in any case. */
bool search_log(Store *store, const LogQuery *query, LogPage *page, GError **error);
