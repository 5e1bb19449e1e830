/* Finds the refs that an undo would bring back after git has pruned what they name. No git runs for that. */
#pragma once

#include "undo/changes.h"

typedef struct Pruned Pruned;

/* `changes` must outlive the result. */
Pruned *pruned_new(const Changes *changes);
void pruned_free(Pruned *pruned);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Pruned, pruned_free)

/*
 * Whether the change's earlier file is a ref, a HEAD or a packed-refs that names an object which is neither in its
 * repository nor among the run's saved files. Where that cannot be told, it is not.
 */
bool pruned_is_needed_by(Pruned *pruned, const Change *change);
