/* Finds a file's content as a run left it. If it has changed since, a later run that changed it has saved that. */
#pragma once

#include "undo/changes.h"

typedef struct Versions Versions;

Versions *versions_new(const Changes *changes);
void versions_free(Versions *versions);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Versions, versions_free)

/* Returns a descriptor to read from, or a negative errno. */
int versions_open_after(Versions *versions, const Change *change);
