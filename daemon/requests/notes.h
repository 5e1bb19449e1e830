/*
 * The notes that the user gave with denies, which a broker fetches to tell the model. One lasts as long as its deny: in
 * the database with the grant, or until the run ends where the answer left no grant.
 */
#pragma once

#include "daemon/store/store.h"
#include "protocol/request.h"
#include "protocol/run_info.h"

typedef struct Notes Notes;

/* One run's view of them. Both arguments must outlast it. */
Notes *notes_new(Store *store, const RunInfo *run);
void notes_free(Notes *notes);

/* `grant` is an ID, or NULL. A `note` of NULL drops an earlier one. */
void notes_keep(Notes *notes, const Request *request, const char *grant, const char *note);

/* The note of that grant, or with NULL that of the latest answer about this kind and target. NULL if there is none. */
char *notes_find(const Notes *notes, const char *grant, Kind kind, const char *target);
