/* A record is a path and its state, as the store's files hold them. docs/undo.md gives the format. */
#pragma once

#include "undo/state.h"

/* A record with this path says that the blob that its state names could not be saved. */
#define RECORD_LOST_BLOB ""

/* Whether a record is an ordinary one, and not that of a lost blob. */
static inline bool record_is_of_path(const char *path) {
    return path[0] == '/';
}

/* The function takes over `state`, and has to clear it or keep it. `path` lasts only for the call. */
typedef void (*RecordFunc)(const char *path, State *state, void *data);

void record_format(GString *text, const char *path, const State *state);

/* Calls `func` for each record. A last one that was cut short, as by a full disk, is left out. */
void records_parse(const char *text, size_t size, RecordFunc func, void *data);

/* The same for a file. False if it cannot be read. */
bool records_read(int directory, const char *name, RecordFunc func, void *data);
